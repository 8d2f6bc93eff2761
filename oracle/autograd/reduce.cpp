#include "autograd/reduce.h"

#include <utility>

#include "base/f32.h"
#include "storage/model.h"
#include "tensor/elementwise.h"
#include "tensor/matrix.h"

namespace tensorlaws::oracle::reduce {

Nat span(Nat left, Nat extent) { return left == 0 ? extent : 1; }

Nat first_span(ListView<shape::Row> rows, ListView<Nat> extents) {
  return rows.empty() || extents.empty() ? 0 : span(rows.front().left, extents.front());
}

Nat first_digit(ListView<shape::Row> rows, Nat target) {
  return rows.empty() ? 0 : nat::div(target, rows.front().left);
}

F32 fiber(ListView<shape::Row> rows, ListView<Nat> extents, Nat fuel, Nat target, Nat base,
          Nat digit, F32 accumulator, const Array<F32>& array) {
  if (rows.empty()) return f32::add(accumulator, array::get(array, u32::from_nat(base)));
  if (extents.empty()) return accumulator;
  const ListView<shape::Row> rest = rows.subspan(1);
  const ListView<Nat> others = extents.subspan(1);
  const Nat inner = nat::mod(target, rows.front().left);
  for (; fuel != 0; --fuel, ++digit) {
    accumulator =
        fiber(rest, others, first_span(rest, others), inner, base + rows.front().right * digit,
              first_digit(rest, inner), accumulator, array);
  }
  return accumulator;
}

F32 fiber_of(ListView<shape::Row> rows, ListView<Nat> extents, Nat target,
             const Array<F32>& array) {
  return fiber(rows, extents, first_span(rows, extents), target, 0, first_digit(rows, target), 0.0F,
               array);
}

Array<F32> tree(Nat depth, ListView<shape::Row> rows, ListView<Nat> extents, Nat count, Nat base,
                const Array<F32>& array) {
  if (depth == 0) return Array<F32>::leaf(base < count ? fiber_of(rows, extents, base, array) : 0);
  const Nat lower = depth - 1;
  Array<F32> low = tree(lower, rows, extents, count, base, array);
  return Array<F32>::node(std::move(low),
                          tree(lower, rows, extents, count, model::capacity(lower) + base, array));
}

Array<F32> build(Nat depth, Nat splits, ListView<shape::Row> rows, ListView<Nat> extents, Nat count,
                 Nat base, const Array<F32>& array) {
  if (depth == 0 || splits == 0) return tree(depth, rows, extents, count, base, array);
  const Nat lower = depth - 1;
  const Nat high = model::capacity(lower) + base;
  return Array<F32>::node(build(lower, splits - 1, rows, extents, count, base, array),
                          build(lower, splits - 1, rows, extents, count, high, array));
}

Nat terms(const shape::BroadcastPlan& plan, Nat length) {
  return nat::div(plan.output.elements, length);
}

Result<shape::BroadcastPlan> planned(const shape::Shape& shape, const shape::Shape& target,
                                     shape::Limit limit) {
  Result<shape::BroadcastPlan> plan = shape::broadcast_checked(target, shape, limit);
  if (plan && plan->output.dimensions != shape.dimensions) return Fail(Error::NotReducible);
  return plan;
}

Result<core::Tensor> reduce_to(const core::Tensor& input, const shape::Shape& target) {
  const Result<shape::BroadcastPlan> plan = planned(input.shape, target);
  if (!plan) return Fail(plan.error());
  const shape::Index map = shape::index_map(*plan);
  if (!map) return core::new_(target, 0.0F);
  return core::filled(target, [&](Nat depth, Nat length) {
    return build(depth, matrix::splits(depth, terms(*plan, length)), *map,
                 shape::extents(plan->output), length, 0, elementwise::take(input));
  });
}

Result<core::Tensor> reduce_to_dimensions(const core::Tensor& input, const List<U32>& dimensions) {
  const Result<shape::Shape> target = shape::construct(dimensions);
  if (!target) return Fail(target.error());
  return reduce_to(input, *target);
}

}  // namespace tensorlaws::oracle::reduce
