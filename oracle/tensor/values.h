// tensor/observation.bend, which the laws import as Values: a permutation, stated by coordinates.
#pragma once

#include <optional>

#include "shape/shape.h"
#include "tensor/axis.h"

namespace tensorlaws::oracle::values {

/// Values.permute_source: the input position that output cell `index` copies. Bend narrows both to
/// a U32, which is left to a Reader here.
inline std::optional<Nat> permute_source(const shape::Shape& input, ListView<U32> axes, Nat index) {
  const List<Nat> extents = shape::extents(input);
  const List<Nat> order = shape::naturals(axes);
  const std::optional<List<Nat>> coordinates =
      axis::scatter(extents.size(), order, shape::digits(axis::order(extents, order), index), 0);
  if (!coordinates) return std::nullopt;
  return shape::row_major(extents, *coordinates);
}

}  // namespace tensorlaws::oracle::values
