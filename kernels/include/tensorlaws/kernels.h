// Fast kernels that match the specification bit for bit. See docs/reference/kernels.md.
//
// Each op is a function that returns a Plan. An invalid request is refused when it is planned,
// never when it runs. A cell is an element of the output, numbered in row-major order.
//
// Each input and the output may be float32, float16 or bfloat16. Inputs are widened exactly, the op
// is the float32 one, and its result is rounded once, to nearest even.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "tensorlaws/executor.h"

namespace tensorlaws::kernels {

namespace internal {
class Kernel;
struct PlanFactory;
}  // namespace internal

/// Why the specification refuses a request. The numbers are stable.
enum class Refusal : int {
  RankExceeded = 1,
  CapacityExceeded = 2,
  IncompatibleBroadcast = 6,
  ValueCountMismatch = 10,
  AxesLengthMismatch = 12,
  AxisOutOfBounds = 13,
  DuplicateAxis = 14,
  ElementCountMismatch = 15,
  RepeatedInferred = 17,
  AmbiguousInferred = 18,
  StepNotPositive = 19,
  OutOfRange = 20,
  IndexRankMismatch = 21,
  IndexShapeMismatch = 22,
  NotBroadcastable = 100,
  NotReducible = 101,
  RankMismatch = 105,
  InnerDimensionMismatch = 106,
  NotLogits = 107,
  TargetOutOfRange = 108,
  GradientShapeMismatch = 200,
  ShapeMismatch = 201,
};

/// The enumerator's name.
std::string_view name(Refusal refusal);

/// How many elements a shape may have. In both cases, each axis has a size below 2^32.
enum class Capacity : std::int64_t {
  Specified = std::int64_t{1} << 20,
  Large = std::int64_t{1} << 40,
};

/// A shape: the size of each axis.
using Extents = std::span<const std::int64_t>;

/// As with a `dim`, a negative axis counts from the last.
using Axes = std::span<const std::int64_t>;

/// The 16-bit float types.
enum class Half : int { Float16, BFloat16 };

/// Values of a 16-bit type in the caller's memory, as their bits.
struct Halves {
  Half type;
  std::span<const std::uint16_t> bits;
};

/// A row-major tensor in the caller's memory.
struct Tensor {
  Extents shape;
  std::span<const float> values{};
  /// If set, it stands in for `values`.
  std::optional<Halves> halves{};
};

/// Indices in the caller's memory.
using Entries = std::variant<std::span<const std::int64_t>, std::span<const std::int32_t>>;

/// A row-major index tensor for `gather`.
struct Index {
  Extents shape;
  Entries entries;
};

/// A part of the output: 2^depth slots, of which slot i holds cell `base` + i. Slots for cell
/// `count` and beyond are padding, and get +0.0.
struct Window {
  int depth = 0;
  std::int64_t count = 0;
  std::int64_t base = 0;
};

/// How to run a plan. No option changes a bit of the output.
struct Options {
  /// Splits the work into exactly 2^min(splits, depth) equal ranges, each a piece for the executor.
  /// Without a window, depth is the smallest for which 2^depth slots hold the output.
  std::optional<int> splits{};
  /// Null for `default_executor()`.
  Executor* executor = nullptr;
  /// One of `instruction_sets()`, or empty for the best.
  std::string_view instruction_set{};
};

/// The instruction sets that this build has and this machine can run, the best first.
std::span<const std::string_view> instruction_sets();

/// A checked request, or its refusal. It points at the inputs' values and indices, which must
/// outlive it; the values may change between runs, the indices may not. Many threads may run one
/// plan at once. An output must not overlap an input.
class Plan {
 public:
  /// Empty if the request is accepted.
  std::optional<Refusal> refusal() const { return refusal_; }

  /// The output's shape, and its element count. Both are empty if the request is refused.
  Extents shape() const { return {extents_.data(), rank_}; }
  std::size_t cells() const { return cells_; }

  /// Writes the output. Throws std::invalid_argument, having written nothing, if the plan is
  /// refused, the size of `out` is not `cells()`, or an option is invalid.
  void run(std::span<float> out, const Options& options = {}) const;

  /// Writes a window of the output. Throws as `run` does; `out` must have 2^depth slots, and
  /// `count` must be at most `cells()`.
  void build(const Window& window, std::span<float> out, const Options& options = {}) const;

  /// The same two, for an output of a 16-bit type.
  void run(Half type, std::span<std::uint16_t> out, const Options& options = {}) const;
  void build(const Window& window, Half type, std::span<std::uint16_t> out,
             const Options& options = {}) const;

 private:
  friend struct internal::PlanFactory;
  Plan() = default;

  std::optional<Refusal> refusal_;
  std::array<std::int64_t, 4> extents_{};
  std::size_t rank_ = 0;
  std::size_t cells_ = 0;
  std::shared_ptr<const internal::Kernel> kernel_;
};

/// The elementwise operations on two broadcast inputs. docs/reference/operations.md gives each
/// formula.
enum class Elementwise : int {
  Add,
  Sub,
  Mul,
  Divide,
  KeepLeft,
  NegateLeft,
  ReluLeft,
  ReluBackward,
  ExpLeft,
  LogLeft,
  Matches,
  PickNegated,
  MseGrad,
  OneHotGrad,
  SoftmaxGrad,
  Descend,
};

/// The constants of the last four operations. The others ignore them.
struct Scalars {
  float scale = 0;      // MseGrad
  float count = 0;      // OneHotGrad, SoftmaxGrad
  bool single = false;  // SoftmaxGrad
  float lr = 0;         // Descend
};

Plan elementwise(Elementwise operation, const Tensor& left, const Tensor& right,
                 const Scalars& scalars = {}, Capacity capacity = Capacity::Specified);

Plan matmul(const Tensor& left, const Tensor& right, Capacity capacity = Capacity::Specified);

/// The gradient of one operand of `matmul`, for each batch of the output. If the operand was
/// broadcast, `sum_to_size` then reduces the gradient to its shape.
Plan matmul_backward_left(const Tensor& gradient, const Tensor& right, Extents left_shape,
                          Capacity capacity = Capacity::Specified);
Plan matmul_backward_right(const Tensor& gradient, const Tensor& left, Extents right_shape,
                           Capacity capacity = Capacity::Specified);

/// Products of two matrices: left @ right.T, and left.T @ right.
Plan matmul_nt(const Tensor& left, const Tensor& right, Capacity capacity = Capacity::Specified);
Plan matmul_tn(const Tensor& left, const Tensor& right, Capacity capacity = Capacity::Specified);

/// input @ weight.T + bias, of two matrices and a bias that broadcasts. The bias is added last.
Plan linear(const Tensor& input, const Tensor& weight, const Tensor& bias,
            Capacity capacity = Capacity::Specified);

/// Its gradients: gradient @ weight and gradient.T @ input, of matrices, and `sum_to_size`.
Plan linear_backward_input(const Tensor& gradient, const Tensor& weight,
                           Capacity capacity = Capacity::Specified);
Plan linear_backward_weight(const Tensor& gradient, const Tensor& input,
                            Capacity capacity = Capacity::Specified);
Plan linear_backward_bias(const Tensor& gradient, Extents shape,
                          Capacity capacity = Capacity::Specified);

/// The mean of the squared differences, and its gradient for `input`, given that of the loss. For
/// the gradient of `target`, swap the two.
Plan mse_loss(const Tensor& input, const Tensor& target, Capacity capacity = Capacity::Specified);
Plan mse_loss_backward(const Tensor& input, const Tensor& target, float gradient,
                       Capacity capacity = Capacity::Specified);

/// The mean cross entropy of logits [rows, classes] with a class for each row, and its gradient.
/// Planning checks the targets, as `index_select` does its indices.
Plan cross_entropy(const Tensor& logits, const Entries& targets,
                   Capacity capacity = Capacity::Specified, Executor* executor = nullptr);
Plan cross_entropy_backward(const Tensor& logits, const Entries& targets, float gradient,
                            Capacity capacity = Capacity::Specified, Executor* executor = nullptr);

/// These two and their gradients check every index while planning: on `executor` if there is one,
/// and otherwise on the calling thread.
Plan index_select(const Tensor& input, std::int64_t dim, const Entries& index,
                  Capacity capacity = Capacity::Specified, Executor* executor = nullptr);
Plan gather(const Tensor& input, std::int64_t dim, const Index& index,
            Capacity capacity = Capacity::Specified, Executor* executor = nullptr);

/// Adds the gradient into zeros of `input_shape`. Values that go to the same cell are added in
/// index order.
Plan index_select_backward(const Tensor& gradient, std::int64_t dim, const Entries& index,
                           Extents input_shape, Capacity capacity = Capacity::Specified,
                           Executor* executor = nullptr);
Plan gather_backward(const Tensor& gradient, std::int64_t dim, const Index& index,
                     Extents input_shape, Capacity capacity = Capacity::Specified,
                     Executor* executor = nullptr);

/// Each output cell adds its values in the input's row-major order. Empty `axes` means all axes.
Plan sum(const Tensor& input, Capacity capacity = Capacity::Specified);
Plan sum_dims(const Tensor& input, Axes axes, bool keepdim,
              Capacity capacity = Capacity::Specified);
Plan reduce_to(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// `reduce_to`, but a copy if the input has that shape already.
Plan sum_to_size(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// The remaining ops all copy: an output is never a view.
Plan broadcast_to(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);
Plan permute(const Tensor& input, Axes axes, Capacity capacity = Capacity::Specified);
Plan transpose(const Tensor& input, std::int64_t dim0, std::int64_t dim1,
               Capacity capacity = Capacity::Specified);

/// One size may be -1, and is then inferred.
Plan reshape(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// A negative position counts from the end. Only `slice` clamps one that is outside the axis.
Plan slice(const Tensor& input, std::int64_t dim, std::int64_t start, std::int64_t stop,
           std::int64_t step, Capacity capacity = Capacity::Specified);
Plan narrow(const Tensor& input, std::int64_t dim, std::int64_t start, std::int64_t length,
            Capacity capacity = Capacity::Specified);
Plan select(const Tensor& input, std::int64_t dim, std::int64_t index,
            Capacity capacity = Capacity::Specified);

/// Zeros of `input_shape`, with the gradient at the positions that the forward op reads.
Plan slice_backward(const Tensor& gradient, std::int64_t dim, std::int64_t start, std::int64_t stop,
                    std::int64_t step, Extents input_shape,
                    Capacity capacity = Capacity::Specified);
Plan narrow_backward(const Tensor& gradient, std::int64_t dim, std::int64_t start,
                     std::int64_t length, Extents input_shape,
                     Capacity capacity = Capacity::Specified);
Plan select_backward(const Tensor& gradient, std::int64_t dim, std::int64_t index,
                     Extents input_shape, Capacity capacity = Capacity::Specified);

// The fused ops. Each gives the bits of its named program's exact evaluation, which
// docs/reference/fused-kernels.md spells out. They run only on the CPU.

/// The functions of one value.
enum class Unary : int { Gelu, GeluTanh, Silu, Sigmoid, Tanh, Erf, Rsqrt, Sin, Cos };

Plan unary(Unary function, const Tensor& input, Capacity capacity = Capacity::Specified);

/// silu(gate) * up, of two tensors of one shape.
Plan swiglu(const Tensor& gate, const Tensor& up, Capacity capacity = Capacity::Specified);

/// These four work along the last axis. A weight or a bias is a vector of that length.
Plan softmax(const Tensor& input, Capacity capacity = Capacity::Specified);
Plan log_softmax(const Tensor& input, Capacity capacity = Capacity::Specified);
Plan layer_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                float epsilon = 1e-5F, Capacity capacity = Capacity::Specified);
Plan rms_norm(const Tensor& input, const Tensor& weight, float epsilon = 1e-6F,
              Capacity capacity = Capacity::Specified);

/// Turns element i of each row of [batch, heads, length, 2 * half] with element i + half, by two
/// tables of [length, half].
Plan rope(const Tensor& input, const Tensor& cos, const Tensor& sin,
          Capacity capacity = Capacity::Specified);

/// A row-major tensor of booleans. A byte that is not 0 says that the query sees the key.
struct Mask {
  Extents shape;
  std::span<const std::uint8_t> seen;
};

struct AttentionOptions {
  /// Query i sees no key after key i.
  bool causal = false;
  /// It broadcasts to [batch, heads * group, queries, keys].
  std::optional<Mask> mask{};
  /// By default 1 / sqrt(head_size).
  std::optional<float> scale{};
};

/// Queries are [batch, heads * group, queries, head_size], and keys and values
/// [batch, heads, keys, head_size]. A query that sees no key gives zeros.
Plan attention(const Tensor& query, const Tensor& key, const Tensor& value,
               const AttentionOptions& options = {}, Capacity capacity = Capacity::Specified);

}  // namespace tensorlaws::kernels
