#include "autograd/sum_dims.h"

#include <utility>

#include "autograd/reduce.h"
#include "tensor/layout.h"
#include "tensor/transforms.h"

namespace tensorlaws::oracle::sum_dims {

bool reduces(ListView<U32> axes, U32 axis) { return axes.empty() || layout::contains(axis, axes); }

List<U32> kept_from(ListView<U32> axes, ListView<U32> dimensions, U32 axis) {
  List<U32> kept;
  for (const U32 extent : dimensions) kept.push_back(reduces(axes, axis++) ? 1 : extent);
  return kept;
}

List<U32> kept_dimensions(ListView<U32> axes, ListView<U32> dimensions) {
  return kept_from(axes, dimensions, 0);
}

List<U32> dropped_from(ListView<U32> axes, ListView<U32> dimensions, U32 axis) {
  List<U32> left;
  for (const U32 extent : dimensions) {
    if (!reduces(axes, axis++)) left.push_back(extent);
  }
  return left;
}

List<U32> dropped_dimensions(ListView<U32> axes, ListView<U32> dimensions) {
  return dropped_from(axes, dimensions, 0);
}

U32 limit(ListView<U32> dimensions) {
  return dimensions.empty() ? 1 : u32::from_nat(dimensions.size());
}

std::optional<Error> refusal(ListView<U32> axes, U32 limit) {
  if (!layout::bounded(axes, limit)) return Error::AxisOutOfBounds;
  if (!layout::unique(axes)) return Error::DuplicateAxis;
  return std::nullopt;
}

Result<Plan> plan(const shape::Shape& shape, ListView<U32> axes, shape::Limit capacity) {
  const List<U32>& dimensions = shape.dimensions;
  if (const std::optional<Error> error = refusal(axes, limit(dimensions))) return Fail(*error);
  const Result<shape::Shape> kept = shape::construct(kept_dimensions(axes, dimensions), capacity);
  if (!kept) return Fail(kept.error());
  return Plan{*kept, dropped_dimensions(axes, dimensions)};
}

Result<core::Tensor> sum_planned(const core::Tensor& input, const Plan& plan, bool keepdim) {
  Result<core::Tensor> output = reduce::reduce_to(input, plan.kept);
  if (!output || keepdim) return output;
  return transforms::reshape(*std::move(output), plan.dropped);
}

Result<core::Tensor> sum_dims(const core::Tensor& input, ListView<U32> axes, bool keepdim) {
  const Result<Plan> planned = plan(input.shape, axes);
  if (!planned) return Fail(planned.error());
  return sum_planned(input, *planned, keepdim);
}

}  // namespace tensorlaws::oracle::sum_dims
