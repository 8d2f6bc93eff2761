// tensor/batched_matmul.bend: torch.matmul for ranks 1 to 4, and its two gradients.
#pragma once

#include "tensor/matrix.h"

namespace tensorlaws::oracle::batched {

/// Batched.Batch: [5,2,3] has {1, 1, 5}.
struct Batch {
  Nat rank;
  U32 first;
  U32 second;
};

/// Batched.Operand
struct Operand {
  Batch batch;
  U32 outer;
  U32 inner;
  bool vector;
};

/// Batched.Plan: `l`, `r` and `o` are the batch extents of left, right and output.
struct Plan {
  shape::Shape output;
  List<U32> batch;
  Nat rows;
  Nat inner;
  Nat columns;
  Nat l1;
  Nat l2;
  Nat r1;
  Nat r2;
  Nat o1;
  Nat o2;
  bool left_vector;
  bool right_vector;
};

/// Batched.Layout
struct Layout {
  matrix::Order left;
  matrix::Order right;
  Nat inner;
  Nat rows;
  Nat columns;
  Nat l1;
  Nat l2;
  Nat r1;
  Nat r2;
  Nat o2;
};

/// Batched.left_operand
Result<Operand> left_operand(ListView<U32> dims);

/// Batched.right_operand
Result<Operand> right_operand(ListView<U32> dims);

/// Batched.axis
Result<U32> axis(U32 l, U32 r);

/// Batched.batch_dims
List<U32> batch_dims(Nat rank, U32 first, U32 second);

/// Batched.matrix_dims
List<U32> matrix_dims(U32 rows, bool left_vector, U32 columns, bool right_vector);

/// Batched.plan_dims
Result<Plan> plan_dims(ListView<U32> left, ListView<U32> right, shape::Limit limit = {});

/// Batched.plan
Result<Plan> plan(const shape::Shape& left, const shape::Shape& right, shape::Limit limit = {});

/// Batched.forward_layout: reads (left, right).
Layout forward_layout(const Plan& plan);

/// Batched.left_layout: reads (gradient, right).
Layout left_layout(const Plan& plan);

/// Batched.right_layout: reads (left, gradient).
Layout right_layout(const Plan& plan);

/// Batched.left_dims
List<U32> left_dims(const Plan& plan);

/// Batched.right_dims
List<U32> right_dims(const Plan& plan);

/// Batched.batch_number
Nat batch_number(Nat first, Nat second, Nat b1, Nat b2);

/// Batched.run_from
F32 run_from(Nat fuel, Nat ls, Nat rs, Nat lp, Nat rp, const Array<F32>& la, const Array<F32>& ra);

/// Batched.left_start
Nat left_start(const Layout& layout, Nat position);

/// Batched.right_start
Nat right_start(const Layout& layout, Nat position);

/// Batched.dot_at
F32 dot_at(const Layout& layout, Nat position, const Array<F32>& la, const Array<F32>& ra);

/// Batched.cell_at
F32 cell_at(const Layout& layout, Nat position, const parallel::State<F32, F32>& inputs,
            bool inside);

/// Batched.build
Array<F32> build(Nat depth, Nat splits, const Layout& given, Nat count, Nat base,
                 const Array<F32>& la, const Array<F32>& ra);

/// Batched.product
Result<core::Tensor> product(const Layout& given, const shape::Shape& output,
                             const core::Tensor& left, const core::Tensor& right);

/// Batched.matmul
Result<core::Tensor> matmul(const core::Tensor& left, const core::Tensor& right);

/// Batched.left_gradient
Result<core::Tensor> left_gradient(const Plan& plan, const core::Tensor& g,
                                   const core::Tensor& right);

/// Batched.right_gradient
Result<core::Tensor> right_gradient(const Plan& plan, const core::Tensor& left,
                                    const core::Tensor& g);

}  // namespace tensorlaws::oracle::batched
