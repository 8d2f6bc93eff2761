#include "autograd/broadcast.h"

#include "tensor/elementwise.h"

namespace tensorlaws::oracle::broadcast {

Result<shape::BroadcastPlan> planned(const shape::Shape& input, const shape::Shape& target,
                                     shape::Limit limit) {
  Result<shape::BroadcastPlan> plan = shape::broadcast_checked(input, target, limit);
  if (plan && plan->output.dimensions != target.dimensions) return Fail(Error::NotBroadcastable);
  return plan;
}

Result<core::Tensor> broadcast_to(const core::Tensor& input, const shape::Shape& target) {
  const Result<shape::BroadcastPlan> plan = planned(input.shape, target);
  if (!plan) return Fail(plan.error());
  const Result<core::Tensor> zeros = core::new_(target, 0.0F);
  if (!zeros) return Fail(zeros.error());
  return core::filled(plan->output, [&](Nat depth, Nat length) {
    return elementwise::build(depth, elementwise::splits(depth), {elementwise::Kind::KeepLeft},
                              *plan, length, 0, elementwise::take(input),
                              elementwise::take(*zeros));
  });
}

Result<core::Tensor> broadcast_to_dimensions(const core::Tensor& input,
                                             const List<U32>& dimensions) {
  const Result<shape::Shape> target = shape::construct(dimensions);
  if (!target) return Fail(target.error());
  return broadcast_to(input, *target);
}

}  // namespace tensorlaws::oracle::broadcast
