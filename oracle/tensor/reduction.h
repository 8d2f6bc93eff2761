// tensor/reduction.bend: the sum of all of a tensor's words.
#pragma once

#include "tensor/core.h"

namespace tensorlaws::oracle::reduction {

/// Reduction.sequential_sum
F32 sequential_sum(ListView<F32> values, F32 accumulator);

/// Reduction.natural_sum_loop: `fuel` checked reads from `cursor` on.
Result<F32> natural_sum_loop(Nat fuel, const core::Tensor& tensor, Nat cursor, F32 accumulator);

/// Reduction.array_sum, with its `array_run`.
F32 array_sum(Nat fuel, Nat cursor, F32 accumulator, const Array<F32>& array);

/// Reduction.tensor_sum
F32 tensor_sum(Nat count, const core::Tensor& tensor);

/// Reduction.sum
Result<core::Tensor> sum(const core::Tensor& tensor);

}  // namespace tensorlaws::oracle::reduction
