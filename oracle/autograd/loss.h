// autograd/loss.bend: the mean squared error and the cross entropy. No law covers their values.
#pragma once

#include "tensor/core.h"

namespace tensorlaws::oracle::loss {

/// Loss.Recorded: `left` and `right` are kept for the backward pass.
struct Recorded {
  core::Tensor loss;
  core::Tensor left;
  core::Tensor right;
};

/// Loss.count_f32
F32 count_f32(Nat count);

/// Loss.mse_scale
F32 mse_scale(const shape::Shape& shape);

/// Loss.rows
Nat rows(const shape::Shape& shape);

/// Loss.one_class
bool one_class(const shape::Shape& shape);

/// Loss.max_step
F32 max_step(F32 m, F32 v);

/// Loss.row_max
F32 row_max(Nat columns, Nat row, const Array<F32>& array);

/// Loss.max_build
Array<F32> max_build(Nat depth, Nat splits, Nat columns, Nat count, Nat base,
                     const Array<F32>& array);

/// Loss.row_maxes
Result<core::Tensor> row_maxes(const core::Tensor& input, const shape::Shape& target, Nat columns);

/// Loss.mean
Result<core::Tensor> mean(const core::Tensor& input);

/// Loss.mse_loss: keeps `target - input` on the left, and `input - target` on the right.
Result<Recorded> mse_loss(const core::Tensor& input, const core::Tensor& target);

/// Loss.targets_fit
bool targets_fit(ListView<U32> targets, Nat rows, Nat columns);

/// Loss.one_hot
Result<core::Tensor> one_hot(ListView<U32> targets, Nat rows, Nat columns);

/// What Loss.ce_dimensioned and `ce_checked` decide, which needs no word.
Result<void> ce_dimensioned(const shape::Shape& logits, ListView<U32> targets);

/// Loss.cross_entropy: keeps the log-probabilities on the left, and the one-hot rows on the right.
Result<Recorded> cross_entropy(const core::Tensor& logits, ListView<U32> targets);

}  // namespace tensorlaws::oracle::loss
