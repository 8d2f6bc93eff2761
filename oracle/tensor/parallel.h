// tensor/parallel.bend: the build that every operation runs its cells on.
//
// Forks run one after the other here. Cells only read the state, so both halves share it and
// Bend's `split`, which clones it, has no mirror.
#pragma once

#include <utility>

#include "base/array.h"
#include "base/f32_type.h"
#include "storage/model.h"

namespace tensorlaws::oracle::parallel {

/// The pair of arrays that a cell reads.
template <class A, class B>
using State = std::pair<const Array<A>&, const Array<B>&>;

/// Parallel.upper
constexpr Nat upper(Nat inner, Nat base) { return model::capacity(inner) + base; }

/// Parallel.tree
template <class Cell, class P, class S>
Array<F32> tree(const Cell& cell, const P& p, Nat depth, Nat count, Nat base, const S& state) {
  if (depth == 0) return Array<F32>::leaf(cell(p, base, state, base < count));
  const Nat inner = depth - 1;
  Array<F32> low = tree(cell, p, inner, count, base, state);
  return Array<F32>::node(std::move(low), tree(cell, p, inner, count, upper(inner, base), state));
}

/// Parallel.build
template <class Prepare, class Cell, class Q, class S>
Array<F32> build(const Prepare& prepare, const Cell& cell, const Q& q, Nat depth, Nat splits,
                 Nat count, Nat base, const S& state) {
  if (depth == 0 || splits == 0) return tree(cell, prepare(q), depth, count, base, state);
  const Nat inner = depth - 1;
  return Array<F32>::node(
      build(prepare, cell, q, inner, splits - 1, count, base, state),
      build(prepare, cell, q, inner, splits - 1, count, upper(inner, base), state));
}

}  // namespace tensorlaws::oracle::parallel
