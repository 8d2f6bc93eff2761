// Our extension: what Signed's operations decide, from 64-bit arguments and without a tensor.
#pragma once

#include <cstdint>

#include "autograd/sum_dims.h"
#include "tensor/layout.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::plans {

using Integers = ListView<std::int64_t>;

struct Permutation {
  List<U32> axes;
  shape::Shape output;
};

Result<sum_dims::Plan> sum_dims(const shape::Shape& input, Integers axes, shape::Limit limit);

Result<Permutation> permute(const shape::Shape& input, Integers axes, shape::Limit limit);

Result<Permutation> transpose(const shape::Shape& input, std::int64_t a, std::int64_t b,
                              shape::Limit limit);

/// Each size is -1 or a U32. An inferred one that is no U32 is CapacityExceeded.
Result<shape::Shape> reshape(const shape::Shape& input, Integers sizes, shape::Limit limit);

/// A negative step is StepNotPositive. Numbers past 32 bits act as the largest U32 does.
Result<slice::Planned> slice(const shape::Shape& input, std::int64_t dim, std::int64_t start,
                             std::int64_t stop, std::int64_t step, shape::Limit limit);

/// A negative length is OutOfRange, and so is a start or a length past 32 bits.
Result<slice::Planned> narrow(const shape::Shape& input, std::int64_t dim, std::int64_t start,
                              std::int64_t length, shape::Limit limit);

/// The output is without the axis.
Result<slice::Planned> select(const shape::Shape& input, std::int64_t dim, std::int64_t index,
                              shape::Limit limit);

}  // namespace tensorlaws::oracle::plans
