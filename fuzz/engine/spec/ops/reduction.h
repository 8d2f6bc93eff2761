#pragma once

#include "engine/spec/spec.h"
#include "shape/broadcast.h"

namespace tensorlaws {

enum class SumForm : std::uint8_t { Sum, SumDims, ReduceTo, SumToSize };

struct ReductionPlan {
  /// Its left side is the shape to reduce to, and its right side the input's.
  oracle::shape::BroadcastPlan broadcast;
  /// The shape to reduce to, with or without its summed axes.
  Dims output;
};

/// The oracle's plan for a request of this family.
oracle::Result<ReductionPlan> reduction_plan(const Request& request);

}  // namespace tensorlaws
