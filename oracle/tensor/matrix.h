// tensor/matmul.bend: the product of two matrices, and the run of terms that Batched reuses.
#pragma once

#include <cstdint>

#include "tensor/core.h"
#include "tensor/parallel.h"

namespace tensorlaws::oracle::matrix {

/// Matrix.Plan
struct Plan {
  shape::Shape output;
  U32 rows;
  U32 inner;
  U32 right_inner;
  U32 columns;
};

/// Matrix.Order: `Kept` stores a cell's terms side by side, `Swapped` a row apart.
enum class Order : std::uint8_t { Kept, Swapped };

/// Matrix.plan
Result<Plan> plan(const shape::Shape& left, const shape::Shape& right);

/// Matrix.natural_dot: reads by coordinates, and fails outside either shape.
Result<F32> natural_dot(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                        Nat cursor, F32 accumulator);

/// Matrix.natural_product_loop, without the `columns` that it never reads.
Result<core::Tensor> natural_product_loop(Nat fuel, U32 inner, const core::Tensor& a,
                                          const core::Tensor& b, core::Tensor out, Nat cursor);

/// Matrix.multiply: one `natural_dot` after another, with no `build`.
Result<core::Tensor> multiply(const Plan& plan, const core::Tensor& a, const core::Tensor& b);

/// Matrix.row_of
Nat row_of(Nat columns, Nat position);

/// Matrix.column_of
Nat column_of(Nat columns, Nat position);

/// Matrix.product_run: adds `fuel` + 1 terms. Bend passes each array with its first word read.
F32 product_run(Nat fuel, Nat ls, Nat rs, Nat lp, Nat rp, F32 accumulator, const Array<F32>& la,
                const Array<F32>& ra);

/// Matrix.cell_dot
F32 cell_dot(Nat fuel, Nat inner, Nat columns, Nat row, Nat column, Nat cursor, F32 accumulator,
             const Array<F32>& la, const Array<F32>& ra);

/// Matrix.dot_of
F32 dot_of(Nat inner, Nat columns, Nat position, const Array<F32>& la, const Array<F32>& ra);

/// Matrix.cell
F32 cell(Nat inner, Nat columns, Nat position, const Array<F32>& la, const Array<F32>& ra,
         bool inside);

/// Matrix.build
Array<F32> build(Nat depth, Nat splits, Nat inner, Nat columns, Nat count, Nat base,
                 const Array<F32>& la, const Array<F32>& ra);

/// Matrix.splits
Nat splits(Nat depth, Nat inner);

/// Matrix.product_splits
Nat product_splits(Nat depth, Nat inner);

/// Matrix.matmul
Result<core::Tensor> matmul(const core::Tensor& left, const core::Tensor& right);

/// Matrix.read_offset
Nat read_offset(Order order, Nat inner, Nat outers, Nat outer, Nat k);

/// Matrix.stride
Nat stride(Order order, Nat outers);

/// Matrix.Layout
struct Layout {
  Order left;
  Order right;
  Nat inner;
  Nat rows;
  Nat columns;
};

/// Matrix.product_dot
F32 product_dot(Nat fuel, const Layout& layout, Nat row, Nat column, Nat cursor, F32 accumulator,
                const Array<F32>& la, const Array<F32>& ra);

/// Matrix.product_cell_at
F32 product_cell_at(const Layout& layout, Nat position, const parallel::State<F32, F32>& inputs,
                    bool inside);

/// Matrix.product_build
Array<F32> product_build(Nat depth, Nat splits, const Layout& layout, Nat count, Nat base,
                         const Array<F32>& la, const Array<F32>& ra);

/// Matrix.product_plan. Its `Product` has the fields of a Plan.
Result<Plan> product_plan(Order lo, Order ro, const shape::Shape& left, const shape::Shape& right,
                          shape::Limit limit = {});

/// Matrix.product
Result<core::Tensor> product(Order lo, Order ro, const core::Tensor& left,
                             const core::Tensor& right);

/// Matrix.matmul_nt
Result<core::Tensor> matmul_nt(const core::Tensor& left, const core::Tensor& right);

/// Matrix.matmul_tn
Result<core::Tensor> matmul_tn(const core::Tensor& left, const core::Tensor& right);

}  // namespace tensorlaws::oracle::matrix
