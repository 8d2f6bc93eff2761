#pragma once

#include "engine/spec/spec.h"
#include "tensor/elementwise.h"

namespace tensorlaws {

struct ElementwisePlan {
  oracle::elementwise::Operation operation;
  oracle::shape::BroadcastPlan broadcast;
};

/// The oracle's plan for a request of this family.
oracle::Result<ElementwisePlan> elementwise_plan(const Request& request);

/// What the rules admit of the formula on these two values.
Admitted admit_formula(const oracle::elementwise::Operation& operation, float left, float right,
                       const Rules& rules, const CellTypes& types);

/// Its `interval`, if it has one.
std::optional<Interval> bound_formula(const oracle::elementwise::Operation& operation, float left,
                                      float right, const Rules& rules);

}  // namespace tensorlaws
