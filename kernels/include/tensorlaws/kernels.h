// Fast float32 kernels that give exactly the specified words. docs/kernels.md is the manual.
//
// Each op is a function that returns a Plan. Planning makes every refusal; running makes none.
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
  GradientShapeMismatch = 200,
};

/// The enumerator's name.
std::string_view name(Refusal refusal);

/// How many elements a shape may have. An extent is below 2^32 under both.
enum class Capacity : std::int64_t {
  Specified = std::int64_t{1} << 20,
  Large = std::int64_t{1} << 40,
};

using Extents = std::span<const std::int64_t>;

/// As with a `dim`, a negative one counts from the last axis.
using Axes = std::span<const std::int64_t>;

/// A row-major tensor in the caller's memory.
struct Tensor {
  Extents shape;
  std::span<const float> values;
};

/// Index entries in the caller's memory.
using Entries = std::variant<std::span<const std::int64_t>, std::span<const std::int32_t>>;

/// A row-major index for `gather`.
struct Index {
  Extents shape;
  Entries entries;
};

/// The 2^depth slots from cell `base` on. A slot whose cell is `count` or later gets +0.0.
struct Window {
  int depth = 0;
  std::int64_t count = 0;
  std::int64_t base = 0;
};

/// How to run a plan. Nothing here changes a word of the output.
struct Options {
  /// Cuts the work into exactly 2^min(splits, depth) equal ranges, each a piece for the executor.
  /// Without a window, depth is the least that holds the output.
  std::optional<int> splits{};
  /// Null for `default_executor()`.
  Executor* executor = nullptr;
  /// One of `instruction_sets()`, or empty for the best.
  std::string_view instruction_set{};
};

/// The instruction sets that this build has and this machine can run, the best first.
std::span<const std::string_view> instruction_sets();

/// A checked request, or its refusal. It points at the inputs' values and entries, which must
/// outlive it; the values may change between runs, the entries may not. Many threads may run one
/// plan at once. An output must not overlap an input.
class Plan {
 public:
  /// Nothing if the request is accepted.
  std::optional<Refusal> refusal() const { return refusal_; }

  /// The output's shape, and its element count. Both are empty if the request is refused.
  Extents shape() const { return {extents_.data(), rank_}; }
  std::size_t cells() const { return cells_; }

  /// Writes the output. Throws std::invalid_argument, having written nothing, if the plan is
  /// refused, `out` has another size than `cells()`, or an option is invalid.
  void run(std::span<float> out, const Options& options = {}) const;

  /// Writes a window of the output. Throws as `run` does; `out` must have 2^depth slots, and
  /// `count` must be at most `cells()`.
  void build(const Window& window, std::span<float> out, const Options& options = {}) const;

 private:
  friend struct internal::PlanFactory;
  Plan() = default;

  std::optional<Refusal> refusal_;
  std::array<std::int64_t, 4> extents_{};
  std::size_t rank_ = 0;
  std::size_t cells_ = 0;
  std::shared_ptr<const internal::Kernel> kernel_;
};

/// The operations on two broadcast words. docs/specification.md gives each formula.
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

/// The gradient of one operand of `matmul`, for each batch of the output: a broadcast operand's is
/// not yet summed to that operand's shape.
Plan matmul_backward_left(const Tensor& gradient, const Tensor& right, Extents left_shape,
                          Capacity capacity = Capacity::Specified);
Plan matmul_backward_right(const Tensor& gradient, const Tensor& left, Extents right_shape,
                           Capacity capacity = Capacity::Specified);

/// Of two matrices, with the right or the left one read transposed.
Plan matmul_nt(const Tensor& left, const Tensor& right, Capacity capacity = Capacity::Specified);
Plan matmul_tn(const Tensor& left, const Tensor& right, Capacity capacity = Capacity::Specified);

/// These four read the whole index, on the calling thread unless they are given an `executor`.
Plan index_select(const Tensor& input, std::int64_t dim, const Entries& index,
                  Capacity capacity = Capacity::Specified, Executor* executor = nullptr);
Plan gather(const Tensor& input, std::int64_t dim, const Index& index,
            Capacity capacity = Capacity::Specified, Executor* executor = nullptr);

/// Adds the gradient into zeros of `input_shape`. Words for one cell are added in the index's
/// order.
Plan index_select_backward(const Tensor& gradient, std::int64_t dim, const Entries& index,
                           Extents input_shape, Capacity capacity = Capacity::Specified,
                           Executor* executor = nullptr);
Plan gather_backward(const Tensor& gradient, std::int64_t dim, const Index& index,
                     Extents input_shape, Capacity capacity = Capacity::Specified,
                     Executor* executor = nullptr);

/// Each cell of these adds its words in the order in which they lie. No axes means all of them.
Plan sum(const Tensor& input, Capacity capacity = Capacity::Specified);
Plan sum_dims(const Tensor& input, Axes axes, bool keepdim,
              Capacity capacity = Capacity::Specified);
Plan reduce_to(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// `reduce_to`, but a copy if the input has that shape already.
Plan sum_to_size(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// From here on all are copies: an output is never a view.
Plan broadcast_to(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);
Plan permute(const Tensor& input, Axes axes, Capacity capacity = Capacity::Specified);
Plan transpose(const Tensor& input, std::int64_t dim0, std::int64_t dim1,
               Capacity capacity = Capacity::Specified);

/// One extent may be -1, and is then inferred.
Plan reshape(const Tensor& input, Extents shape, Capacity capacity = Capacity::Specified);

/// A negative position counts from the end. Only `slice` clamps one that is outside the axis.
Plan slice(const Tensor& input, std::int64_t dim, std::int64_t start, std::int64_t stop,
           std::int64_t step, Capacity capacity = Capacity::Specified);
Plan narrow(const Tensor& input, std::int64_t dim, std::int64_t start, std::int64_t length,
            Capacity capacity = Capacity::Specified);
Plan select(const Tensor& input, std::int64_t dim, std::int64_t index,
            Capacity capacity = Capacity::Specified);

/// Places the gradient's words among zeros of `input_shape`.
Plan slice_backward(const Tensor& gradient, std::int64_t dim, std::int64_t start, std::int64_t stop,
                    std::int64_t step, Extents input_shape,
                    Capacity capacity = Capacity::Specified);
Plan narrow_backward(const Tensor& gradient, std::int64_t dim, std::int64_t start,
                     std::int64_t length, Extents input_shape,
                     Capacity capacity = Capacity::Specified);
Plan select_backward(const Tensor& gradient, std::int64_t dim, std::int64_t index,
                     Extents input_shape, Capacity capacity = Capacity::Specified);

}  // namespace tensorlaws::kernels
