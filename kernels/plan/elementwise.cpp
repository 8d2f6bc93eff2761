#include <algorithm>
#include <cstddef>

#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

/// Drops axes of size 1 and merges adjacent axes where both inputs' strides allow it, so that the
/// innermost loop is as long as possible.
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

}  // namespace

Plan elementwise(Elementwise operation, const Tensor& left, const Tensor& right,
                 const Scalars& scalars, Capacity capacity) {
  const Checked<Shape> left_shape = check_tensor(left, capacity);
  if (!left_shape) return PlanFactory::refuse(left_shape.error());
  const Checked<Shape> right_shape = check_tensor(right, capacity);
  if (!right_shape) return PlanFactory::refuse(right_shape.error());
  const Checked<Shape> output = broadcast_shape(*left_shape, *right_shape, capacity);
  if (!output) return PlanFactory::refuse(output.error());
  return PlanFactory::accept(*output, [&] {
    const bool binary = reads_right(operation);
    return make_kernel(
        ElementwiseWork{operation, scalars, elements_of(left), elements_of(binary ? right : left),
                        merged_axes(*left_shape, binary ? *right_shape : *left_shape, *output)});
  });
}

}  // namespace tensorlaws::kernels
