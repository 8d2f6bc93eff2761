// A call of a fused kernel, with the options that its named program fixes.
#pragma once

#include <tensorlaws/kernels.h>

#include <optional>
#include <string>
#include <vector>

#include "engine/tensor/seeded.h"

namespace tensorlaws {

struct FusedCall {
  /// One of `fused_ops()`.
  std::string op;
  /// The float inputs, in the planner's order.
  std::vector<Input> inputs;
  /// A norm's epsilon, or the scale of attention.
  std::optional<float> constant;
  bool causal = false;
  std::optional<Input> mask;
  DType out_type = DType::Float32;
};

const std::vector<std::string>& fused_ops();

/// It points into the call.
kernels::Plan plan_fused(const FusedCall& call);

/// The exact evaluation of the op's program, before it is rounded to the output's type. The call
/// must be valid, and have no size of 0.
Values specified_cells(const FusedCall& call);

std::string describe(const FusedCall& call);

}  // namespace tensorlaws
