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
#include "ops/kernel_inputs.h"

namespace tensorlaws {

/// One of the ways in which a target can run a request. All must give the specified words.
struct Variant {
  std::string instruction_set;
  bool int32_entries = false;
};

struct Call {
  /// For its op, arguments, window and splits. The data to read is in `inputs`.
  const Case& request;
  const Variant& variant;
  const KernelInputs& inputs;
  kernels::Executor& executor;
  /// The shape that `output` was made for, or nothing if a refusal is due. A target that plans
  /// another shape must say so and not write.
  const std::optional<Dims>& shape;
  /// The cells, or the slots of the request's window.
  std::span<float> output;
};

/// The output's shape, or the refusal.
using Answer = std::expected<Dims, Refusal>;

class Target {
 public:
  virtual ~Target() = default;

  virtual std::vector<Variant> variants(const Case& request) const = 0;
  virtual Answer run(const Call& call) const = 0;
};

/// Throws a UserError that lists the names.
std::unique_ptr<Target> make_target(std::string_view name);

}  // namespace tensorlaws
