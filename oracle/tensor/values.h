// tensor/observation.bend, which the laws import as Values: a permutation, stated by coordinates.
#pragma once

#include <optional>

#include "shape/shape.h"
#include "tensor/axis.h"

namespace tensorlaws::oracle::values {

/// Values.permute_source, as a function of the output's cell: the input position that it copies.
/// Bend narrows both to a U32, which is left to a Reader here.
inline auto permute_source(const shape::Shape& input, ListView<U32> axes) {
  const List<Nat> extents = shape::extents(input);
  const List<Nat> order = shape::naturals(axes);
  return [extents, order, output = axis::order(extents, order)](Nat index) -> std::optional<Nat> {
    const std::optional<List<Nat>> coordinates =
        axis::scatter(extents.size(), order, shape::digits(output, index), 0);
    if (!coordinates) return std::nullopt;
    return shape::row_major(extents, *coordinates);
  };
}

}  // namespace tensorlaws::oracle::values
