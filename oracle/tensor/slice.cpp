#include "tensor/slice.h"

#include <cstddef>
#include <functional>
#include <utility>

#include "tensor/elementwise.h"
#include "tensor/parallel.h"
#include "tensor/transforms.h"

namespace tensorlaws::oracle::slice {

List<U32> dropped(List<U32> dimensions, Nat dim) {
  if (dim < dimensions.size()) {
    dimensions.erase(dimensions.begin() + static_cast<std::ptrdiff_t>(dim));
  }
  return dimensions;
}

Bounds bounds(Nat extent, Nat start, Nat stop) {
  const Nat low = std::min(start, extent);
  return {low, std::max(low, std::min(stop, extent))};
}

Nat counted(Nat span, Nat step) { return span == 0 ? 0 : 1 + nat::div(span - 1, step); }

Nat length(Bounds clamped, Nat step) {
  return counted(nat::sub(clamped.stop, clamped.start), step);
}

Plan plan_of(ListView<U32> dimensions, U32 dim, U32 start, U32 stop, U32 step) {
  const auto [outer, extent, inner] = sized(dimensions, dim, holds_zero(dimensions));
  const Bounds clamped = bounds(extent, start, stop);
  return {outer, extent, inner, clamped.start, step, length(clamped, step)};
}

std::optional<Error> refusal(ListView<U32> dimensions, U32 dim, U32 step) {
  if (dim >= dimensions.size()) return Error::AxisOutOfBounds;
  if (step == 0) return Error::StepNotPositive;
  return std::nullopt;
}

Result<Planned> plan(const shape::Shape& input, U32 dim, U32 start, U32 stop, U32 step,
                     shape::Limit limit) {
  if (const std::optional<Error> error = refusal(input.dimensions, dim, step)) return Fail(*error);
  const Plan planned = plan_of(input.dimensions, dim, start, stop, step);
  const Result<shape::Shape> output =
      shape::construct(resized(input.dimensions, dim, u32::from_nat(planned.length)), limit);
  if (!output) return Fail(output.error());
  return Planned{planned, *output};
}

Nat source(const Plan& plan, Nat position) {
  const Nat row = nat::div(position, plan.inner);
  const Nat o = nat::div(row, plan.length);
  const Nat i = plan.start + nat::mod(row, plan.length) * plan.step;
  return (o * plan.extent + i) * plan.inner + nat::mod(position, plan.inner);
}

F32 cell(const Plan& plan, Nat position, const Array<F32>& a, bool inside) {
  return inside ? array::get(a, u32::from_nat(source(plan, position))) : 0.0F;
}

Array<F32> build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base,
                 const Array<F32>& a) {
  return parallel::build(std::identity(), cell, plan, depth, splits, count, base, a);
}

bool hits(Nat start, Nat step, Nat length, Nat i, Nat k) {
  return start <= i && k < length && start + k * step == i;
}

std::optional<Nat> target(const Plan& plan, Nat position) {
  const Nat row = nat::div(position, plan.inner);
  const Nat i = nat::mod(row, plan.extent);
  const Nat k = nat::div(nat::sub(i, plan.start), plan.step);
  if (!hits(plan.start, plan.step, plan.length, i, k)) return std::nullopt;
  return (nat::div(row, plan.extent) * plan.length + k) * plan.inner +
         nat::mod(position, plan.inner);
}

F32 scatter_cell(const Plan& plan, Nat position, const Array<F32>& g, bool inside) {
  const std::optional<Nat> index = inside ? target(plan, position) : std::nullopt;
  return index ? array::get(g, u32::from_nat(*index)) : 0.0F;
}

Array<F32> scatter_build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base,
                         const Array<F32>& g) {
  return parallel::build(std::identity(), scatter_cell, plan, depth, splits, count, base, g);
}

Result<core::Tensor> slice(const core::Tensor& input, U32 dim, U32 start, U32 stop, U32 step) {
  const Result<Planned> planned = plan(input.shape, dim, start, stop, step);
  if (!planned) return Fail(planned.error());
  return core::filled(planned->output, [&](Nat depth, Nat count) {
    return build(depth, splits(depth), planned->plan, count, 0, elementwise::take(input));
  });
}

Result<core::Tensor> scatter(const core::Tensor& g, const shape::Shape& input, const Plan& plan) {
  return core::filled(input, [&](Nat depth, Nat count) {
    return scatter_build(depth, splits(depth), plan, count, 0, elementwise::take(g));
  });
}

Result<core::Tensor> narrow(const core::Tensor& input, U32 dim, U32 start, U32 length) {
  const List<U32>& dimensions = input.shape.dimensions;
  if (const std::optional<Error> error = refusal(dimensions, dim, 1)) return Fail(*error);
  if (Nat{start} + length > axis_extent(dimensions, dim)) return Fail(Error::OutOfRange);
  return slice(input, dim, start, start + length, 1);
}

Result<core::Tensor> select(const core::Tensor& input, U32 dim, U32 index) {
  const List<U32>& dimensions = input.shape.dimensions;
  if (const std::optional<Error> error = refusal(dimensions, dim, 1)) return Fail(*error);
  if (index >= axis_extent(dimensions, dim)) return Fail(Error::OutOfRange);
  Result<core::Tensor> row = slice(input, dim, index, index + 1, 1);
  if (!row) return row;
  return transforms::reshape(*std::move(row), dropped(dimensions, dim));
}

}  // namespace tensorlaws::oracle::slice
