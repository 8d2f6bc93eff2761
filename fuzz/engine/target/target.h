// A target is an implementation under test.
#pragma once

#include <tensorlaws/executor.h>

#include <expected>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <cfenv>
#include "engine/case/case.h"
#include "engine/case/declaration.h"
#include "engine/target/access.h"
#include "engine/target/gpu/gpu.h"
#include "engine/target/guarded.h"

namespace tensorlaws {

/// One of the ways in which a target can run a request. All must give the specified values.
struct Variant {
  std::string instruction_set;
  bool int32_indices = false;
  /// The second call of a case that is run twice.
  bool again = false;
  /// It is made over and over on a thread of its own, while the other calls are made.
  bool in_background = false;
};

/// What a target is told of a case beside its tensors. It has no specification, so it can be sent
/// to a process that does not know the op.
struct Invocation {
  std::string op;
  Arguments arguments;
  bool large = false;
  std::optional<Window> window;
  std::optional<int> splits;

  template <class T>
  const T& argument(const std::string& key) const {
    return std::get<T>(arguments.at(key));
  }
};

inline Invocation invocation_of(const Case& test) {
  const Request& request = test.request;
  return {request.op->name(), request.arguments, request.large, request.window,
          test.schedule.splits};
}

/// How a target is to read a buffer.
struct TensorForm {
  DType type = DType::Float32;
  Dims shape;
  /// Contiguous, unless the target declares that it takes others.
  Strides strides;
  /// For messages.
  std::string name;
  /// How many elements of the buffer come before the one whose coordinates are all 0.
  std::uint64_t origin = 0;
};

/// A tensor in the memory of the target, which may be a GPU's.
struct Buffer : TensorForm {
  std::span<std::byte> bytes;
  /// For a target that copies it with its guards.
  Placement placement;

  std::byte* data() const { return bytes.data() + origin * size_of(type); }
  WritableElements elements() const { return {type, bytes}; }
  std::span<float> values() const { return elements().as<float>(); }
};

struct Call {
  const Invocation& invocation;
  const Variant& variant;
  std::span<const Buffer> inputs;
  /// With a window, the buffer holds its slots, and the shape is that of the whole output.
  std::span<const Buffer> outputs;
  /// The request is invalid and has no output shapes, so the buffers are small stand-ins.
  bool has_dummy_outputs;
  kernels::Executor& executor;
  /// Where a target that gives no output may say why, as in "raised ValueError".
  std::string* remark = nullptr;
  /// The 32 bits that the first output is filled with. A target that guards memory of its own fills
  /// that with it too, and describes a write beside that memory in `stray_write`.
  std::uint32_t poison = 0;
  std::string* stray_write = nullptr;

  /// The first output, which must be float32.
  std::span<float> output() const { return outputs.front().values(); }

  Shapes output_shapes() const {
    Shapes shapes;
    for (const Buffer& buffer : outputs) shapes.push_back(buffer.shape);
    return shapes;
  }

  /// A target that plans other shapes must answer with them, and not write.
  bool has_room_for(const Shapes& planned) const {
    return !has_dummy_outputs && planned == output_shapes();
  }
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
/// With a remark: a function returned something that is no tensor of the output's type.
inline constexpr Code kNoTensor(-3);

/// A call that gave no answer. A target may also throw one.
struct Failure {
  enum class Kind : std::uint8_t {
    Crash,
    /// It accessed a fence, and its process survived.
    Fence,
    /// It tried to end its process.
    Exit,
    /// It cannot be called with the op's arguments, which is an error of usage.
    Signature,
    Hang,
    Leak,
    Gpu,
    Memory,
  } kind;
  std::string cause;
  /// What the target printed before it failed, and its backtrace.
  std::string log;
};

/// The outputs' shapes, or why there are none.
using Answer = std::expected<Shapes, Code>;

class Target {
 public:
  explicit Target(Declaration declaration) : declaration_(std::move(declaration)) {}
  /// From the JSON that a plug-in gives. Throws a UserError if that is bad.
  Target(std::string description, const Catalogue& ops)
      : declaration_(parse_declaration(description, ops)), description_(std::move(description)) {}
  virtual ~Target() = default;

  const Declaration& declaration() const { return declaration_; }
  /// That JSON, for another process to read. Empty for a target of ours.
  const std::string& description() const { return description_; }

  /// Makes it ready to be called in this process. Throws a UserError if it cannot be.
  virtual void prepare() const {
    if (declaration_.on_gpu) the_gpu();
  }

  virtual Answer run(const Call& call) const = 0;

  /// The target's own buffer that has this address in one of its fences.
  virtual std::optional<FencedBuffer> locate(const std::byte* /*address*/) const {
    return std::nullopt;
  }

  /// The floating-point mode in which each call starts, if that is not the caller's.
  const std::optional<std::fenv_t>& float_mode() const { return float_mode_; }

 protected:
  Declaration declaration_;
  std::optional<std::fenv_t> float_mode_;

 private:
  std::string description_;
};

}  // namespace tensorlaws
