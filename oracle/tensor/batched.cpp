#include "tensor/batched.h"

#include <algorithm>
#include <functional>

#include "tensor/elementwise.h"

namespace tensorlaws::oracle::batched {
namespace {

using matrix::Order;

/// List.append
List<U32> append(List<U32> front, const List<U32>& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// Batched.shaped, with the `batched` and `planned_shape` that it hands on to.
Result<Plan> shaped(const Operand& left, const Operand& right, shape::Limit limit) {
  const Result<U32> o1 = axis(left.batch.first, right.batch.first);
  if (!o1) return Fail(o1.error());
  const Result<U32> o2 = axis(left.batch.second, right.batch.second);
  if (!o2) return Fail(o2.error());
  const List<U32> batch = batch_dims(std::max(left.batch.rank, right.batch.rank), *o1, *o2);
  const Result<shape::Shape> output = shape::construct(
      append(batch, matrix_dims(left.outer, left.vector, right.outer, right.vector)), limit);
  if (!output) return Fail(output.error());
  return Plan{.output = *output,
              .batch = batch,
              .rows = left.outer,
              .inner = left.inner,
              .columns = right.outer,
              .l1 = left.batch.first,
              .l2 = left.batch.second,
              .r1 = right.batch.first,
              .r2 = right.batch.second,
              .o1 = *o1,
              .o2 = *o2,
              .left_vector = left.vector,
              .right_vector = right.vector};
}

/// Batched.stretch
Nat stretch(Nat index, bool one) { return one ? 0 : index; }

/// Batched.gradient_shaped
Result<core::Tensor> gradient_shaped(const Layout& given, const core::Tensor& first,
                                     const core::Tensor& second,
                                     const Result<shape::Shape>& result) {
  if (!result) return Fail(result.error());
  return product(given, *result, first, second);
}

}  // namespace

Result<Operand> left_operand(ListView<U32> dims) {
  switch (dims.size()) {
    case 1: return Operand{{0, 1, 1}, 1, dims[0], true};
    case 2: return Operand{{0, 1, 1}, dims[0], dims[1], false};
    case 3: return Operand{{1, 1, dims[0]}, dims[1], dims[2], false};
    case 4: return Operand{{2, dims[0], dims[1]}, dims[2], dims[3], false};
    default: return Fail(Error::RankMismatch);
  }
}

Result<Operand> right_operand(ListView<U32> dims) {
  switch (dims.size()) {
    case 1: return Operand{{0, 1, 1}, 1, dims[0], true};
    case 2: return Operand{{0, 1, 1}, dims[1], dims[0], false};
    case 3: return Operand{{1, 1, dims[0]}, dims[2], dims[1], false};
    case 4: return Operand{{2, dims[0], dims[1]}, dims[3], dims[2], false};
    default: return Fail(Error::RankMismatch);
  }
}

Result<U32> axis(U32 l, U32 r) {
  if (l == r) return l;
  if (l == 1) return r;
  if (r == 1) return l;
  return Fail(Error::IncompatibleBroadcast);
}

List<U32> batch_dims(Nat rank, U32 first, U32 second) {
  if (rank == 0) return {};
  if (rank == 1) return {second};
  return {first, second};
}

List<U32> matrix_dims(U32 rows, bool left_vector, U32 columns, bool right_vector) {
  List<U32> dims;
  if (!left_vector) dims.push_back(rows);
  if (!right_vector) dims.push_back(columns);
  return dims;
}

Result<Plan> plan_dims(ListView<U32> left, ListView<U32> right, shape::Limit limit) {
  const Result<Operand> first = left_operand(left);
  if (!first) return Fail(first.error());
  const Result<Operand> second = right_operand(right);
  if (!second) return Fail(second.error());
  if (first->inner != second->inner) return Fail(Error::InnerDimensionMismatch);
  return shaped(*first, *second, limit);
}

Result<Plan> plan(const shape::Shape& left, const shape::Shape& right, shape::Limit limit) {
  return plan_dims(left.dimensions, right.dimensions, limit);
}

Layout forward_layout(const Plan& plan) {
  const auto& [output, batch, rows, inner, columns, l1, l2, r1, r2, o1, o2, lv, rv] = plan;
  return {Order::Kept, Order::Swapped, inner, rows, columns, l1, l2, r1, r2, o2};
}

Layout left_layout(const Plan& plan) {
  const auto& [output, batch, rows, inner, columns, l1, l2, r1, r2, o1, o2, lv, rv] = plan;
  return {Order::Kept, Order::Kept, columns, rows, inner, o1, o2, r1, r2, o2};
}

Layout right_layout(const Plan& plan) {
  const auto& [output, batch, rows, inner, columns, l1, l2, r1, r2, o1, o2, lv, rv] = plan;
  return {Order::Swapped, Order::Swapped, rows, inner, columns, l1, l2, o1, o2, o2};
}

List<U32> left_dims(const Plan& plan) {
  return append(plan.batch, matrix_dims(u32::from_nat(plan.rows), plan.left_vector,
                                        u32::from_nat(plan.inner), false));
}

List<U32> right_dims(const Plan& plan) {
  return append(plan.batch, matrix_dims(u32::from_nat(plan.inner), false,
                                        u32::from_nat(plan.columns), plan.right_vector));
}

Nat batch_number(Nat first, Nat second, Nat b1, Nat b2) {
  return stretch(b1, first == 1) * second + stretch(b2, second == 1);
}

F32 run_from(Nat fuel, Nat ls, Nat rs, Nat lp, Nat rp, const Array<F32>& la, const Array<F32>& ra) {
  return fuel == 0 ? 0.0F : matrix::product_run(fuel - 1, ls, rs, lp, rp, 0.0F, la, ra);
}

Nat left_start(const Layout& layout, Nat position) {
  const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = layout;
  const Nat batch = nat::div(position, rows * columns);
  const Nat row = nat::div(nat::mod(position, rows * columns), columns);
  return batch_number(l1, l2, nat::div(batch, o2), nat::mod(batch, o2)) * (rows * inner) +
         matrix::read_offset(lo, inner, rows, row, 0);
}

Nat right_start(const Layout& layout, Nat position) {
  const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = layout;
  const Nat batch = nat::div(position, rows * columns);
  const Nat column = nat::mod(nat::mod(position, rows * columns), columns);
  return batch_number(r1, r2, nat::div(batch, o2), nat::mod(batch, o2)) * (inner * columns) +
         matrix::read_offset(ro, inner, columns, column, 0);
}

F32 dot_at(const Layout& layout, Nat position, const Array<F32>& la, const Array<F32>& ra) {
  return run_from(layout.inner, matrix::stride(layout.left, layout.rows),
                  matrix::stride(layout.right, layout.columns), left_start(layout, position),
                  right_start(layout, position), la, ra);
}

F32 cell_at(const Layout& layout, Nat position, const parallel::State<F32, F32>& inputs,
            bool inside) {
  return inside ? dot_at(layout, position, inputs.first, inputs.second) : 0.0F;
}

Array<F32> build(Nat depth, Nat splits, const Layout& given, Nat count, Nat base,
                 const Array<F32>& la, const Array<F32>& ra) {
  return parallel::build(std::identity(), cell_at, given, depth, splits, count, base,
                         parallel::State<F32, F32>{la, ra});
}

Result<core::Tensor> product(const Layout& given, const shape::Shape& output,
                             const core::Tensor& left, const core::Tensor& right) {
  return core::filled(output, [&](Nat depth, Nat length) {
    return build(depth, matrix::splits(depth, given.inner), given, length, 0,
                 elementwise::take(left), elementwise::take(right));
  });
}

Result<core::Tensor> matmul(const core::Tensor& left, const core::Tensor& right) {
  if (shape::rank(left.shape) == 2 && shape::rank(right.shape) == 2) {
    return matrix::matmul(left, right);
  }
  const Result<Plan> planned = plan(left.shape, right.shape);
  if (!planned) return Fail(planned.error());
  return product(forward_layout(*planned), planned->output, left, right);
}

Result<core::Tensor> left_gradient(const Plan& plan, const core::Tensor& g,
                                   const core::Tensor& right) {
  return gradient_shaped(left_layout(plan), g, right, shape::construct(left_dims(plan)));
}

Result<core::Tensor> right_gradient(const Plan& plan, const core::Tensor& left,
                                    const core::Tensor& g) {
  return gradient_shaped(right_layout(plan), left, g, shape::construct(right_dims(plan)));
}

}  // namespace tensorlaws::oracle::batched
