// tensor/slice_LAWS.bend: a slice's cells and its backward's, by their places around the axis.
#pragma once

#include <optional>

#include "extension/reader.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::slice_laws {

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
