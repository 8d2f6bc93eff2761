// tensor/slice_LAWS.bend: what a slice plans, and its cells and its backward's by their places
// around the axis.
#pragma once

#include <array>
#include <optional>

#include "extension/reader.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::slice_laws {

/// SliceLaws.clamp
constexpr Nat clamp(Nat position, Nat extent) { return position <= extent ? position : extent; }

/// SliceLaws.clamped_stop
constexpr Nat clamped_stop(Nat start, Nat stop, Nat extent) {
  return clamp(start, extent) <= clamp(stop, extent) ? clamp(stop, extent) : clamp(start, extent);
}

/// SliceLaws.axis_part
inline std::array<Nat, 4> axis_part(const slice::Plan& plan) {
  return {plan.extent, plan.start, plan.step, plan.length};
}

/// SliceLaws.axis_spec
inline std::array<Nat, 4> axis_spec(Nat extent, Nat start, Nat stop, Nat step) {
  const Nat first = clamp(start, extent);
  return {extent, first, step, slice::length({first, clamped_stop(start, stop, extent)}, step)};
}

/// SliceLaws.PlannedAs. It claims nothing of a refusal.
inline bool PlannedAs(const List<U32>& dimensions, U32 dim, U32 start, U32 stop, U32 step,
                      const Result<slice::Planned>& result) {
  if (!result) return true;
  return result->plan == slice::plan_of(dimensions, dim, start, stop, step) &&
         result->output.dimensions ==
             slice::resized(dimensions, dim, u32::from_nat(result->plan.length));
}

/// SliceLaws.position
constexpr Nat position(Nat rows, Nat inner, Nat o, Nat i, Nat r) {
  return (o * rows + i) * inner + r;
}

/// The right-hand side of slice_build_cells: the word of output cell (o, k, r).
inline std::optional<F32> copied(const Reader<F32>& A, const slice::Plan& plan, Nat o, Nat k,
                                 Nat r) {
  return A.at(position(plan.extent, plan.inner, o, plan.start + k * plan.step, r));
}

/// The k of slice_scatter_hit for row `i`, or nothing where slice_scatter_miss holds.
inline std::optional<Nat> row_of(const slice::Plan& plan, Nat i) {
  if (i < plan.start || (i - plan.start) % plan.step != 0) return std::nullopt;
  const Nat k = (i - plan.start) / plan.step;
  return k < plan.length ? std::optional(k) : std::nullopt;
}

/// The right-hand sides of those two laws: the word of the backward's cell (o, i, r).
inline std::optional<F32> placed(const Reader<F32>& G, const slice::Plan& plan, Nat o, Nat i,
                                 Nat r) {
  const std::optional<Nat> k = row_of(plan, i);
  return k ? G.at(position(plan.length, plan.inner, o, *k, r)) : 0.0F;
}

}  // namespace tensorlaws::oracle::slice_laws
