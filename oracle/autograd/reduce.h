// autograd/reduce.bend: a tensor summed down to a shape that broadcasts to it.
//
// In its plan the target is the left side, and the tensor both the right side and the output.
#pragma once

#include "shape/broadcast.h"
#include "tensor/core.h"

namespace tensorlaws::oracle::reduce {

/// Reduce.span
Nat span(Nat left, Nat extent);

/// Reduce.first_span
Nat first_span(ListView<shape::Row> rows, ListView<Nat> extents);

/// Reduce.first_digit
Nat first_digit(ListView<shape::Row> rows, Nat target);

/// Reduce.fiber: adds the words under `fuel` digits of the first row, from `digit` on.
F32 fiber(ListView<shape::Row> rows, ListView<Nat> extents, Nat fuel, Nat target, Nat base,
          Nat digit, F32 accumulator, const Array<F32>& array);

/// Reduce.fiber_of
F32 fiber_of(ListView<shape::Row> rows, ListView<Nat> extents, Nat target, const Array<F32>& array);

/// Reduce.tree, with its `cell`.
Array<F32> tree(Nat depth, ListView<shape::Row> rows, ListView<Nat> extents, Nat count, Nat base,
                const Array<F32>& array);

/// Reduce.build
Array<F32> build(Nat depth, Nat splits, ListView<shape::Row> rows, ListView<Nat> extents, Nat count,
                 Nat base, const Array<F32>& array);

/// Reduce.terms
Nat terms(const shape::BroadcastPlan& plan, Nat length);

/// What Reduce.planned and `fitted` decide, which needs no word.
Result<shape::BroadcastPlan> planned(const shape::Shape& shape, const shape::Shape& target,
                                     shape::Limit limit = {});

/// Reduce.reduce_to
Result<core::Tensor> reduce_to(const core::Tensor& input, const shape::Shape& target);

/// Reduce.reduce_to_dimensions
Result<core::Tensor> reduce_to_dimensions(const core::Tensor& input, const List<U32>& dimensions);

}  // namespace tensorlaws::oracle::reduce
