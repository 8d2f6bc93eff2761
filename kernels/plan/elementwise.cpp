#include "plan/shape.h"

namespace tensorlaws::kernels {
using namespace internal;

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
