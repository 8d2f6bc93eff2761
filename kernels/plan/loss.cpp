#include "cpu/lookup/bounds.h"
#include "plan/shape.h"

namespace tensorlaws::kernels {
namespace {

using namespace internal;

Plan squared_error(const Tensor& input, const Tensor& target, std::optional<float> gradient,
                   Capacity capacity) {
  const Checked<Shape> input_shape = check_tensor(input, capacity);
  if (!input_shape) return PlanFactory::refuse(input_shape.error());
  const Checked<Shape> target_shape = check_tensor(target, capacity);
  if (!target_shape) return PlanFactory::refuse(target_shape.error());
  const Checked<Shape> both = broadcast_shape(*input_shape, *target_shape, capacity);
  if (!both) return PlanFactory::refuse(both.error());
  const Shape output = gradient ? *input_shape : Shape{};
  return PlanFactory::accept(output, [&] {
    SquaredErrorWork work{.differences = {Elementwise::Sub,
                                          {},
                                          elements_of(input),
                                          elements_of(target),
                                          {BroadcastAxis{0}}},
                          .gradient = gradient,
                          .cells = output.cells,
                          .sums = *both != *input_shape};
    if (both->cells > 0) work.differences.axes = merged_axes(*input_shape, *target_shape, *both);
    return make_kernel(work);
  });
}

Plan entropy(const Tensor& logits, const Entries& targets, std::optional<float> gradient,
             Capacity capacity, Executor* executor) {
  const Checked<Shape> shape = check_tensor(logits, capacity);
  if (!shape) return PlanFactory::refuse(shape.error());
  if (shape->rank != 2) return PlanFactory::refuse(Refusal::NotLogits);
  const int64_t rows = logits.shape[0];
  const int64_t classes = logits.shape[1];
  if (count(targets) != rows || !all_below(targets, classes, executor)) {
    return PlanFactory::refuse(Refusal::TargetOutOfRange);
  }
  return PlanFactory::accept(gradient ? *shape : Shape{}, [&] {
    return make_kernel(EntropyWork{elements_of(logits), targets, rows, classes, gradient});
  });
}

}  // namespace

Plan mse_loss(const Tensor& input, const Tensor& target, Capacity capacity) {
  return squared_error(input, target, std::nullopt, capacity);
}

Plan mse_loss_backward(const Tensor& input, const Tensor& target, float gradient,
                       Capacity capacity) {
  return squared_error(input, target, gradient, capacity);
}

Plan cross_entropy(const Tensor& logits, const Entries& targets, Capacity capacity,
                   Executor* executor) {
  return entropy(logits, targets, std::nullopt, capacity, executor);
}

Plan cross_entropy_backward(const Tensor& logits, const Entries& targets, float gradient,
                            Capacity capacity, Executor* executor) {
  return entropy(logits, targets, gradient, capacity, executor);
}

}  // namespace tensorlaws::kernels
