// autograd/sum_to_size.bend: the last step of a broadcast operand's gradient.
#pragma once

#include "autograd/reduce.h"

namespace tensorlaws::oracle::sum_to_size {

/// SumToSize.sum_to_size: with nothing to sum, -0.0 and a NaN keep their bits. Bend clones the
/// input for that, and here it moves.
inline Result<core::Tensor> sum_to_size(core::Tensor input, const shape::Shape& target) {
  if (input.shape.dimensions == target.dimensions) return input;
  return reduce::reduce_to(input, target);
}

/// SumToSize.sum_to_size_dimensions
inline Result<core::Tensor> sum_to_size_dimensions(core::Tensor input,
                                                   const List<U32>& dimensions) {
  const Result<shape::Shape> target = shape::construct(dimensions);
  if (!target) return Fail(target.error());
  return sum_to_size(std::move(input), *target);
}

}  // namespace tensorlaws::oracle::sum_to_size
