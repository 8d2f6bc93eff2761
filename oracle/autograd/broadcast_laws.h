// autograd/broadcast_LAWS.bend: a stretched tensor's cells, found by coordinates.
#pragma once

#include <optional>

#include "tensor/elementwise_laws.h"

namespace tensorlaws::oracle::broadcast_laws {

/// BroadcastLaws.planned_source
inline std::optional<F32> planned_source(const core::Tensor& input, U32 index,
                                         const Result<shape::BroadcastPlan>& plan) {
  const auto offsets = plan ? elementwise_laws::offset_spec(*plan, index) : std::nullopt;
  return offsets ? core::checked_observe(input, offsets->first) : std::nullopt;
}

/// BroadcastLaws.Mapping. It claims nothing of a refusal.
inline bool Mapping(const core::Tensor& input, const shape::Shape& target,
                    const Result<core::Tensor>& result) {
  if (!result) return true;
  if (result->shape.dimensions != target.dimensions) return false;
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(input.shape, target);
  for (U32 index = 0; index < target.elements; ++index) {
    if (!elementwise_laws::same_word({elementwise::Kind::KeepLeft}, core::observe(*result, index),
                                     planned_source(input, index, plan))) {
      return false;
    }
  }
  return true;
}

}  // namespace tensorlaws::oracle::broadcast_laws
