// tensor/transpose_spec.bend: the permutation that swaps two axes.
#pragma once

#include "shape/shape.h"
#include "tensor/axis.h"

namespace tensorlaws::oracle::transpose {

/// Transpose.axis_limit: a scalar counts as having one axis.
constexpr Nat axis_limit(Nat rank) { return rank == 0 ? 1 : rank; }

/// Transpose.axes_valid
constexpr bool axes_valid(Nat rank, Nat a, Nat b) {
  return a < axis_limit(rank) && b < axis_limit(rank);
}

/// Transpose.valid
inline bool valid(const shape::Shape& shape, U32 a, U32 b) {
  return axes_valid(shape.dimensions.size(), a, b);
}

/// Transpose.swap: changes nothing unless both are there.
template <class A>
List<A> swap(List<A> items, Nat a, Nat b) {
  if (a < items.size() && b < items.size()) std::swap(items[a], items[b]);
  return items;
}

/// Transpose.natural_axes
inline List<Nat> natural_axes(Nat rank, Nat a, Nat b) { return swap(axis::indices(rank, 0), a, b); }

/// Transpose.requested_axes
inline List<U32> requested_axes(Nat rank, Nat a, Nat b) {
  return shape::words(natural_axes(rank, a, b));
}

/// Transpose.swapped_axes
inline List<U32> swapped_axes(const shape::Shape& input, U32 a, U32 b) {
  return requested_axes(input.dimensions.size(), a, b);
}

}  // namespace tensorlaws::oracle::transpose
