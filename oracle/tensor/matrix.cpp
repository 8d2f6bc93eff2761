#include "tensor/matrix.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/f32.h"
#include "tensor/elementwise.h"

namespace tensorlaws::oracle::matrix {
namespace {

/// Matrix.Dims
struct Dims {
  Nat inner;
  Nat columns;
};

/// Matrix.cell_at
F32 cell_at(const Dims& dims, Nat position, const parallel::State<F32, F32>& inputs, bool inside) {
  return cell(dims.inner, dims.columns, position, inputs.first, inputs.second, inside);
}

/// Matrix.halvings
Nat halvings(Nat fuel, Nat number) {
  return fuel == 0 || number < 2 ? 0 : 1 + halvings(fuel - 1, number / 2);
}

/// Matrix.Split
struct Split {
  U32 outer;
  U32 inner;
};

/// Matrix.split_dims
Result<Split> split_dims(Order order, ListView<U32> dims) {
  if (dims.size() != 2) return Fail(Error::RankMismatch);
  return order == Order::Kept ? Split{dims[0], dims[1]} : Split{dims[1], dims[0]};
}

}  // namespace

Result<Plan> plan(const shape::Shape& left, const shape::Shape& right) {
  if (left.dimensions.size() != 2 || right.dimensions.size() != 2) return Fail(Error::RankMismatch);
  const U32 rows = left.dimensions[0];
  const U32 inner = left.dimensions[1];
  const U32 right_inner = right.dimensions[0];
  const U32 columns = right.dimensions[1];
  if (inner != right_inner) return Fail(Error::InnerDimensionMismatch);
  const Result<shape::Shape> output = shape::construct({rows, columns});
  if (!output) return Fail(output.error());
  return Plan{*output, rows, inner, right_inner, columns};
}

Result<F32> natural_dot(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                        Nat cursor, F32 accumulator) {
  for (; fuel != 0; --fuel, ++cursor) {
    const U32 index = u32::from_nat(cursor);
    if (index != cursor) return Fail(Error::InvalidIndex);
    const Result<F32> left_value = core::read_coordinate(a, std::array{row, index});
    if (!left_value) return left_value;
    const Result<F32> right_value = core::read_coordinate(b, std::array{index, column});
    if (!right_value) return right_value;
    accumulator = f32::add(accumulator, f32::mul(*left_value, *right_value));
  }
  return accumulator;
}

Result<core::Tensor> natural_product_loop(Nat fuel, U32 inner, const core::Tensor& a,
                                          const core::Tensor& b, core::Tensor out, Nat cursor) {
  for (; fuel != 0; --fuel, ++cursor) {
    const U32 index = u32::from_nat(cursor);
    if (index != cursor) return Fail(Error::InvalidIndex);
    const Result<shape::Coordinate> coordinate = shape::unflatten_checked(out.shape, index);
    if (!coordinate) return Fail(coordinate.error());
    const List<U32> at = shape::words(*coordinate);
    if (at.size() != 2) return Fail(Error::RankMismatch);
    const Result<F32> value = natural_dot(inner, a, b, at[0], at[1], 0, 0.0F);
    if (!value) return Fail(value.error());
    const Result<void> written = core::write_flat(out, index, *value);
    if (!written) return Fail(written.error());
  }
  return out;
}

Result<core::Tensor> multiply(const Plan& plan, const core::Tensor& a, const core::Tensor& b) {
  Result<core::Tensor> out = core::new_(plan.output, 0.0F);
  if (!out) return out;
  return natural_product_loop(plan.output.elements, plan.inner, a, b, std::move(*out), 0);
}

Nat row_of(Nat columns, Nat position) { return nat::div(position, columns); }

Nat column_of(Nat columns, Nat position) { return nat::mod(position, columns); }

F32 product_run(Nat fuel, Nat ls, Nat rs, Nat lp, Nat rp, F32 accumulator, const Array<F32>& la,
                const Array<F32>& ra) {
  for (;; --fuel, lp += ls, rp += rs) {
    const F32 x = array::get(la, u32::from_nat(lp));
    const F32 y = array::get(ra, u32::from_nat(rp));
    accumulator = f32::add(accumulator, f32::mul(x, y));
    if (fuel == 0) return accumulator;
  }
}

F32 cell_dot(Nat fuel, Nat inner, Nat columns, Nat row, Nat column, Nat cursor, F32 accumulator,
             const Array<F32>& la, const Array<F32>& ra) {
  if (fuel == 0) return accumulator;
  return product_run(fuel - 1, 1, columns, row * inner + cursor, cursor * columns + column,
                     accumulator, la, ra);
}

F32 dot_of(Nat inner, Nat columns, Nat position, const Array<F32>& la, const Array<F32>& ra) {
  return cell_dot(inner, inner, columns, row_of(columns, position), column_of(columns, position), 0,
                  0.0F, la, ra);
}

F32 cell(Nat inner, Nat columns, Nat position, const Array<F32>& la, const Array<F32>& ra,
         bool inside) {
  return inside ? dot_of(inner, columns, position, la, ra) : 0.0F;
}

Array<F32> build(Nat depth, Nat splits, Nat inner, Nat columns, Nat count, Nat base,
                 const Array<F32>& la, const Array<F32>& ra) {
  return parallel::build(std::identity(), cell_at, Dims{inner, columns}, depth, splits, count, base,
                         parallel::State<F32, F32>{la, ra});
}

Nat splits(Nat depth, Nat inner) {
  return std::min({nat::sub(depth + halvings(inner, inner), 13), Nat{6}, depth});
}

Nat product_splits(Nat depth, Nat inner) { return std::min(splits(depth, inner), Nat{4}); }

Result<core::Tensor> matmul(const core::Tensor& left, const core::Tensor& right) {
  const Result<Plan> planned = plan(left.shape, right.shape);
  if (!planned) return Fail(planned.error());
  return core::filled(planned->output, [&](Nat depth, Nat length) {
    return build(depth, product_splits(depth, planned->inner), planned->inner, planned->columns,
                 length, 0, elementwise::take(left), elementwise::take(right));
  });
}

Nat read_offset(Order order, Nat inner, Nat outers, Nat outer, Nat k) {
  return order == Order::Kept ? outer * inner + k : k * outers + outer;
}

Nat stride(Order order, Nat outers) { return order == Order::Kept ? 1 : outers; }

F32 product_dot(Nat fuel, const Layout& layout, Nat row, Nat column, Nat cursor, F32 accumulator,
                const Array<F32>& la, const Array<F32>& ra) {
  if (fuel == 0) return accumulator;
  const auto& [lo, ro, inner, rows, columns] = layout;
  return product_run(fuel - 1, stride(lo, rows), stride(ro, columns),
                     read_offset(lo, inner, rows, row, cursor),
                     read_offset(ro, inner, columns, column, cursor), accumulator, la, ra);
}

F32 product_cell_at(const Layout& layout, Nat position, const parallel::State<F32, F32>& inputs,
                    bool inside) {
  if (!inside) return 0.0F;
  return product_dot(layout.inner, layout, row_of(layout.columns, position),
                     column_of(layout.columns, position), 0, 0.0F, inputs.first, inputs.second);
}

Array<F32> product_build(Nat depth, Nat splits, const Layout& layout, Nat count, Nat base,
                         const Array<F32>& la, const Array<F32>& ra) {
  return parallel::build(std::identity(), product_cell_at, layout, depth, splits, count, base,
                         parallel::State<F32, F32>{la, ra});
}

Result<Plan> product_plan(Order lo, Order ro, const shape::Shape& left, const shape::Shape& right,
                          shape::Limit limit) {
  const Result<Split> l = split_dims(lo, left.dimensions);
  if (!l) return Fail(l.error());
  const Result<Split> r = split_dims(ro, right.dimensions);
  if (!r) return Fail(r.error());
  if (l->inner != r->inner) return Fail(Error::InnerDimensionMismatch);
  const Result<shape::Shape> output = shape::construct({l->outer, r->outer}, limit);
  if (!output) return Fail(output.error());
  return Plan{*output, l->outer, l->inner, r->inner, r->outer};
}

Result<core::Tensor> product(Order lo, Order ro, const core::Tensor& left,
                             const core::Tensor& right) {
  const Result<Plan> planned = product_plan(lo, ro, left.shape, right.shape);
  if (!planned) return Fail(planned.error());
  const Layout layout{lo, ro, planned->inner, planned->rows, planned->columns};
  return core::filled(planned->output, [&](Nat depth, Nat length) {
    return product_build(depth, product_splits(depth, layout.inner), layout, length, 0,
                         elementwise::take(left), elementwise::take(right));
  });
}

Result<core::Tensor> matmul_nt(const core::Tensor& left, const core::Tensor& right) {
  return product(Order::Kept, Order::Kept, left, right);
}

Result<core::Tensor> matmul_tn(const core::Tensor& left, const core::Tensor& right) {
  return product(Order::Swapped, Order::Swapped, left, right);
}

}  // namespace tensorlaws::oracle::matrix
