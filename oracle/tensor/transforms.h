// tensor/transforms.bend: reshape, permute and transpose, with unsigned sizes and axes.
#pragma once

#include "tensor/core.h"
#include "tensor/layout.h"

namespace tensorlaws::oracle::transforms {

/// What Transforms.reshape_built decides, which needs no word.
Result<shape::Shape> reshape_built(const shape::Shape& input, const List<U32>& dimensions,
                                   shape::Limit limit = {});

/// Transforms.reshape: the storage moves to the result.
Result<core::Tensor> reshape(core::Tensor tensor, const List<U32>& dimensions);

/// Transforms.copy_step
Result<void> copy_step(ListView<U32> axes, const layout::Plan& plan, const core::Tensor& source,
                       core::Tensor& target, U32 i);

/// Transforms.copy_loop: the sequential program, which writes `fuel` cells from `cursor` on.
Result<core::Tensor> copy_loop(Nat fuel, ListView<U32> axes, const layout::Plan& plan,
                               const core::Tensor& source, core::Tensor target, Nat cursor);

/// Transforms.permute_copy
Result<core::Tensor> permute_copy(const core::Tensor& source, const List<U32>& axes);

/// Transforms.transpose_copy
Result<core::Tensor> transpose_copy(const core::Tensor& source, U32 a, U32 b);

}  // namespace tensorlaws::oracle::transforms
