#pragma once

#include "case/case.h"
#include "tensor/elementwise.h"

namespace tensorlaws {

struct ElementwisePlan {
  oracle::elementwise::Operation operation;
  oracle::shape::BroadcastPlan broadcast;
};

/// The oracle's plan for a request of this family.
oracle::Result<ElementwisePlan> elementwise_plan(const Case& request);

/// Rules on the word that a target gave for the formula of two words.
Ruling rule_on_formula(const oracle::elementwise::Operation& operation, float left, float right,
                       float got, const Rules& rules);

}  // namespace tensorlaws
