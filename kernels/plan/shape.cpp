#include "plan/shape.h"

#include <algorithm>
#include <utility>

namespace tensorlaws::kernels {

std::string_view name(Refusal refusal) {
  switch (refusal) {
    case Refusal::RankExceeded: return "RankExceeded";
    case Refusal::CapacityExceeded: return "CapacityExceeded";
    case Refusal::IncompatibleBroadcast: return "IncompatibleBroadcast";
    case Refusal::ValueCountMismatch: return "ValueCountMismatch";
    case Refusal::AxisOutOfBounds: return "AxisOutOfBounds";
    case Refusal::OutOfRange: return "OutOfRange";
    case Refusal::IndexRankMismatch: return "IndexRankMismatch";
    case Refusal::IndexShapeMismatch: return "IndexShapeMismatch";
    case Refusal::RankMismatch: return "RankMismatch";
    case Refusal::InnerDimensionMismatch: return "InnerDimensionMismatch";
    case Refusal::GradientShapeMismatch: return "GradientShapeMismatch";
  }
  return "unknown";
}

namespace internal {

Checked<Shape> check_shape(Extents extents, Capacity capacity) {
  if (extents.size() > kMaxRank) return Refuse(Refusal::RankExceeded);
  Shape shape;
  shape.rank = static_cast<int>(extents.size());
  std::ranges::copy_backward(extents, shape.padded.end());
  const int64_t limit = std::to_underlying(capacity);
  for (const int64_t extent : extents) {
    if (!std::in_range<std::uint32_t>(extent)) return Refuse(Refusal::CapacityExceeded);
    // Sticks just past the limit, from where a later zero still brings it back.
    const bool overflowed = __builtin_mul_overflow(shape.cells, extent, &shape.cells);
    if (overflowed || shape.cells > limit) shape.cells = limit + 1;
  }
  if (shape.cells > limit) return Refuse(Refusal::CapacityExceeded);
  return shape;
}

Checked<Shape> check_tensor(const Tensor& tensor, Capacity capacity) {
  const Checked<Shape> shape = check_shape(tensor.shape, capacity);
  if (shape && shape->cells != std::ssize(tensor.values)) {
    return Refuse(Refusal::ValueCountMismatch);
  }
  return shape;
}

Checked<int64_t> broadcast(int64_t left, int64_t right) {
  if (left != right && left != 1 && right != 1) return Refuse(Refusal::IncompatibleBroadcast);
  return left == 1 ? right : left;
}

Plan PlanFactory::refuse(Refusal refusal) {
  Plan plan;
  plan.refusal_ = refusal;
  return plan;
}

Plan PlanFactory::shaped(const Shape& output) {
  Plan plan;
  std::ranges::copy(output.extents(), plan.extents_.begin());
  plan.rank_ = output.rank;
  plan.cells_ = output.cells;
  return plan;
}

}  // namespace internal
}  // namespace tensorlaws::kernels
