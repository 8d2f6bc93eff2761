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

}  // namespace tensorlaws
