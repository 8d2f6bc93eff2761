// tensor/slice.bend: a shape seen from one of its axes.
#pragma once

#include <algorithm>

#include "shape/shape.h"

namespace tensorlaws::oracle::slice {

/// Slice.View: any shape, merged into three axes around a chosen one.
struct View {
  Nat outer;
  Nat extent;
  Nat inner;
};

/// Slice.view_at
inline View view_at(ListView<U32> dimensions, Nat dim, Nat outer) {
  if (dimensions.empty()) return {outer, 0, 1};
  const ListView<U32> rest = dimensions.subspan(1);
  if (dim == 0) return {outer, dimensions.front(), shape::logical_numel(rest)};
  return view_at(rest, dim - 1, outer * dimensions.front());
}

/// Slice.view
inline View view(ListView<U32> dimensions, Nat dim) { return view_at(dimensions, dim, 1); }

/// Slice.axis_extent
inline Nat axis_extent(ListView<U32> dimensions, Nat dim) {
  return dim < dimensions.size() ? dimensions[dim] : 0;
}

/// Slice.holds_zero
inline bool holds_zero(ListView<U32> dimensions) {
  return std::ranges::find(dimensions, 0U) != dimensions.end();
}

/// Slice.sized
inline View sized(ListView<U32> dimensions, Nat dim, bool empty) {
  return empty ? View{0, axis_extent(dimensions, dim), 0} : view(dimensions, dim);
}

/// Slice.resized
inline List<U32> resized(List<U32> dimensions, Nat dim, U32 extent) {
  if (dim < dimensions.size()) dimensions[dim] = extent;
  return dimensions;
}

/// Slice.splits
inline Nat splits(Nat depth) { return nat::sub(depth, 15); }

}  // namespace tensorlaws::oracle::slice
