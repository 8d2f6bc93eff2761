#include "plan/shape.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tensorlaws::kernels {

std::string_view name(Refusal refusal) {
  switch (refusal) {
    case Refusal::RankExceeded: return "RankExceeded";
    case Refusal::CapacityExceeded: return "CapacityExceeded";
    case Refusal::IncompatibleBroadcast: return "IncompatibleBroadcast";
    case Refusal::ValueCountMismatch: return "ValueCountMismatch";
    case Refusal::AxesLengthMismatch: return "AxesLengthMismatch";
    case Refusal::AxisOutOfBounds: return "AxisOutOfBounds";
    case Refusal::DuplicateAxis: return "DuplicateAxis";
    case Refusal::ElementCountMismatch: return "ElementCountMismatch";
    case Refusal::RepeatedInferred: return "RepeatedInferred";
    case Refusal::AmbiguousInferred: return "AmbiguousInferred";
    case Refusal::StepNotPositive: return "StepNotPositive";
    case Refusal::OutOfRange: return "OutOfRange";
    case Refusal::IndexRankMismatch: return "IndexRankMismatch";
    case Refusal::IndexShapeMismatch: return "IndexShapeMismatch";
    case Refusal::NotBroadcastable: return "NotBroadcastable";
    case Refusal::NotReducible: return "NotReducible";
    case Refusal::RankMismatch: return "RankMismatch";
    case Refusal::InnerDimensionMismatch: return "InnerDimensionMismatch";
    case Refusal::NotLogits: return "NotLogits";
    case Refusal::TargetOutOfRange: return "TargetOutOfRange";
    case Refusal::GradientShapeMismatch: return "GradientShapeMismatch";
    case Refusal::ShapeMismatch: return "ShapeMismatch";
  }
  return "unknown";
}

namespace internal {

Checked<Shape> check_shape(Extents sizes, Capacity capacity) {
  if (sizes.size() > kMaxRank) return Refuse(Refusal::RankExceeded);
  Shape shape;
  shape.rank = static_cast<int>(sizes.size());
  std::ranges::copy_backward(sizes, shape.padded.end());
  const int64_t limit = std::to_underlying(capacity);
  for (const int64_t size : sizes) {
    if (!std::in_range<std::uint32_t>(size)) return Refuse(Refusal::CapacityExceeded);
    // Sticks just past the limit, from where a later zero still brings it back.
    const bool overflowed = __builtin_mul_overflow(shape.cells, size, &shape.cells);
    if (overflowed || shape.cells > limit) shape.cells = limit + 1;
  }
  if (shape.cells > limit) return Refuse(Refusal::CapacityExceeded);
  return shape;
}

Checked<Shape> check_tensor(const Tensor& tensor, Capacity capacity) {
  const Checked<Shape> shape = check_shape(tensor.shape, capacity);
  const int64_t count = tensor.halves ? std::ssize(tensor.halves->bits) : std::ssize(tensor.values);
  if (shape && shape->cells != count) return Refuse(Refusal::ValueCountMismatch);
  return shape;
}

Checked<int64_t> broadcast(int64_t left, int64_t right) {
  if (left != right && left != 1 && right != 1) return Refuse(Refusal::IncompatibleBroadcast);
  return left == 1 ? right : left;
}

Checked<Shape> broadcast_shape(const Shape& left, const Shape& right, Capacity capacity) {
  std::array<int64_t, kMaxRank> sizes{};
  for (int at = 0; at < kMaxRank; ++at) {
    const Checked<int64_t> size = broadcast(left.padded[at], right.padded[at]);
    if (!size) return Refuse(size.error());
    sizes[at] = *size;
  }
  return check_shape(Extents(sizes).last(std::max(left.rank, right.rank)), capacity);
}

Checked<int> check_axis(int64_t dim, int rank) {
  if (dim < -rank || dim >= rank) return Refuse(Refusal::AxisOutOfBounds);
  return static_cast<int>(dim < 0 ? dim + rank : dim) + kMaxRank - rank;
}

Checked<unsigned> check_axes(Axes axes, int rank) {
  unsigned named = 0;
  for (const int64_t dim : axes) {
    const Checked<int> axis = check_axis(dim, rank);
    if (!axis) return Refuse(axis.error());
    named |= 1U << *axis;
  }
  if (std::popcount(named) != std::ssize(axes)) return Refuse(Refusal::DuplicateAxis);
  return named;
}

Strides strides_of(const Shape& shape) {
  Strides strides{};
  int64_t stride = 1;
  for (int at = kMaxRank - 1; at >= 0; stride *= shape.padded[at--]) {
    if (shape.padded[at] > 1) strides[at] = stride;
  }
  return strides;
}

std::array<BroadcastAxis, kMaxRank> merged_axes(const Shape& left, const Shape& right,
                                                const Shape& output) {
  std::array<BroadcastAxis, kMaxRank> axes;
  std::size_t used = 0;
  int64_t left_stride = 1;
  int64_t right_stride = 1;
  for (int at = kMaxRank - 1; at >= 0; --at) {
    if (output.padded[at] == 1) continue;
    const BroadcastAxis next{output.padded[at], left.padded[at] == 1 ? 0 : left_stride,
                             right.padded[at] == 1 ? 0 : right_stride};
    left_stride *= left.padded[at];
    right_stride *= right.padded[at];
    BroadcastAxis* inner = used == 0 ? nullptr : &axes[used - 1];
    if (inner != nullptr && next.left_stride == inner->left_stride * inner->size &&
        next.right_stride == inner->right_stride * inner->size) {
      inner->size *= next.size;
    } else {
      axes[used++] = next;
    }
  }
  return axes;
}

Plan PlanFactory::refuse(Refusal refusal) {
  Plan plan;
  plan.refusal_ = refusal;
  return plan;
}

Plan PlanFactory::shaped(const Shape& output) {
  Plan plan;
  std::ranges::copy(output.sizes(), plan.extents_.begin());
  plan.rank_ = output.rank;
  plan.cells_ = output.cells;
  return plan;
}

}  // namespace internal
}  // namespace tensorlaws::kernels
