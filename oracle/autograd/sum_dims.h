// autograd/sum_dims.bend: the sum over listed axes.
#pragma once

#include <optional>

#include "tensor/core.h"

namespace tensorlaws::oracle::sum_dims {

/// SumDims.Plan: the output's shape with and without `keepdim`.
struct Plan {
  shape::Shape kept;
  List<U32> dropped;
};

/// SumDims.reduces
bool reduces(ListView<U32> axes, U32 axis);

/// SumDims.kept_from
List<U32> kept_from(ListView<U32> axes, ListView<U32> dimensions, U32 axis);

/// SumDims.kept_dimensions
List<U32> kept_dimensions(ListView<U32> axes, ListView<U32> dimensions);

/// SumDims.dropped_from
List<U32> dropped_from(ListView<U32> axes, ListView<U32> dimensions, U32 axis);

/// SumDims.dropped_dimensions
List<U32> dropped_dimensions(ListView<U32> axes, ListView<U32> dimensions);

/// SumDims.limit
U32 limit(ListView<U32> dimensions);

/// SumDims.refusal
std::optional<Error> refusal(ListView<U32> axes, U32 limit);

/// SumDims.plan. `capacity` is what other modules call `limit`.
Result<Plan> plan(const shape::Shape& shape, ListView<U32> axes, shape::Limit capacity = {});

/// SumDims.sum_planned
Result<core::Tensor> sum_planned(const core::Tensor& input, const Plan& plan, bool keepdim);

/// SumDims.sum_dims
Result<core::Tensor> sum_dims(const core::Tensor& input, ListView<U32> axes, bool keepdim);

}  // namespace tensorlaws::oracle::sum_dims
