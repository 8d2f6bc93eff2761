// autograd/broadcast.bend: a tensor stretched to a larger shape.
#pragma once

#include "shape/broadcast.h"
#include "tensor/core.h"

namespace tensorlaws::oracle::broadcast {

/// What Broadcast.planned and `fitted` decide, which needs no word.
Result<shape::BroadcastPlan> planned(const shape::Shape& input, const shape::Shape& target,
                                     shape::Limit limit = {});

/// Broadcast.broadcast_to
Result<core::Tensor> broadcast_to(const core::Tensor& input, const shape::Shape& target);

/// Broadcast.broadcast_to_dimensions
Result<core::Tensor> broadcast_to_dimensions(const core::Tensor& input,
                                             const List<U32>& dimensions);

}  // namespace tensorlaws::oracle::broadcast
