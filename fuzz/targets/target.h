// A target is an implementation under test.
#pragma once

#include <tensorlaws/executor.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "case/case.h"
#include "case/view.h"
#include "declaration/declaration.h"
#include "ops/kernel_inputs.h"
#include "targets/guarded.h"

namespace tensorlaws {

/// One of the ways in which a target can run a request. All must give the specified words.
struct Variant {
  std::string instruction_set;
  bool int32_entries = false;
  /// The second call of a case that is run twice.
  bool again = false;
};

struct Call {
  /// For its op, shapes, arguments, window and splits. It has no data.
  const Case& request;
  const Variant& variant;
  const KernelInputs& inputs;
  kernels::Executor& executor;
  /// The shape that `output` was made for, or nothing if it is a decoy. A target that plans
  /// another shape must say so and not write.
  const std::optional<Dims>& shape;
  /// The cells, or the slots of the request's window.
  std::span<float> output;
  /// Of each input. They are contiguous unless the target declares that it takes others.
  std::span<const Strides> strides;
  /// Where a target that gives no output may say why, as in "raised ValueError".
  std::string* remark = nullptr;
  /// Of each input, for a target that copies one with its guards.
  std::span<const Placement> placements;
};

/// Why a target gave no output: a refusal's number, or whatever else a plug-in returned.
struct Code {
  constexpr Code(Refusal refusal) : number(static_cast<int>(refusal)) {}
  constexpr explicit Code(int returned) : number(returned) {}

  int number;

  bool operator==(const Code&) const = default;
};

inline constexpr Code kAnyRefusal(-1);
inline constexpr Code kUnsupported(-2);
/// With a remark: a function returned something that is no float32 tensor.
inline constexpr Code kNoTensor(-3);
/// With a remark: a function left its GPU unusable.
inline constexpr Code kGpuLost(-4);

/// The output's shape, or why there is none.
using Answer = std::expected<Dims, Code>;

class Target {
 public:
  virtual ~Target() = default;

  virtual const Declaration& declaration() const { return built_in_declaration(); }
  /// A plug-in's declaration as it gave it, for another process to read.
  virtual std::string description() const { return ""; }
  virtual Answer run(const Call& call) const = 0;
};

/// Throws a UserError for a bad description.
class DescribedTarget : public Target {
 public:
  explicit DescribedTarget(std::string description)
      : description_(std::move(description)), declaration_(parse_declaration(description_)) {}

  const Declaration& declaration() const override { return declaration_; }
  std::string description() const override { return description_; }

 private:
  std::string description_;
  Declaration declaration_;
};

/// Whether the name of a target is a path.
bool is_plugin(std::string_view name);

/// Whether it is an adapter's, or is `module:function`. Options may follow either after commas.
bool is_python(std::string_view name);
bool is_python_function(std::string_view name);

/// A lambda or a closure has a name in angle brackets.
inline bool has_loadable_name(std::string_view name) {
  return !name.starts_with('<') && !(is_python(name) && name.contains('<'));
}

/// Loads a plug-in into this process. Throws a UserError that says what to mend.
std::unique_ptr<Target> make_target(std::string_view name);

}  // namespace tensorlaws
