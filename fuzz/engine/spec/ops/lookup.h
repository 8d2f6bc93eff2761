#pragma once

#include "engine/spec/spec.h"
#include "tensor/gather.h"

namespace tensorlaws {

struct LookupPlan {
  oracle::gather::Plan plan;
  /// Whether the output is the sum of a gradient, and not a copy.
  bool backward;
  oracle::shape::Shape output;
  oracle::List<oracle::U32> indices;
};

/// The oracle's plan for a request of this family.
oracle::Result<LookupPlan> lookup_plan(const Request& request);

}  // namespace tensorlaws
