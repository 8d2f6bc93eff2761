// autograd/gradient.bend: where a tensor's gradient collects.
#pragma once

#include <optional>

#include "tensor/core.h"

namespace tensorlaws::oracle::gradient {

/// Gradient.Slot: nothing for `Unset`, and a tensor for `Held`. So Gradient.grad is the identity.
using Slot = std::optional<core::Tensor>;

/// Gradient.accumulate. `Refused` leaves the slot as it was.
Result<void> accumulate(const shape::Shape& shape, Slot& slot, const core::Tensor& contribution);

/// Gradient.reset
inline void reset(Slot& slot) { slot.reset(); }

/// Gradient.gradient
Result<core::Tensor> gradient(const shape::Shape& shape, const Slot& slot);

}  // namespace tensorlaws::oracle::gradient
