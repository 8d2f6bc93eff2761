// Our extension: the words that one cell of a reduction sums, found without a search.
//
// The law tries every position of the input for each cell, which would leave time for very few
// cells of a large output. A property shows that both name the same positions in the same order.
#pragma once

#include "shape/shape.h"

namespace tensorlaws::oracle::preimage {

/// `kept` is the target's extents behind enough ones, and `coordinate` the cell's among those.
template <class Visit>
void visit(ListView<Nat> source, ListView<Nat> kept, ListView<Nat> coordinate, Nat outer,
           const Visit& position) {
  if (source.empty()) return position(outer);
  const bool summed = kept.front() == 1;
  const Nat first = summed ? 0 : coordinate.front();
  for (Nat at = first; at < (summed ? source.front() : first + 1); ++at) {
    visit(source.subspan(1), kept.subspan(1), coordinate.subspan(1), outer * source.front() + at,
          position);
  }
}

/// A function of a cell of `target` and a visitor, which it calls with each position of `source`
/// that projects to that cell, in order.
inline auto positions(const shape::Shape& source, const shape::Shape& target) {
  const List<Nat> extents = shape::extents(source);
  List<Nat> kept = shape::extents(target);
  kept.insert(kept.begin(), extents.size() - kept.size(), 1);
  return [extents, kept, is_empty = source.elements == 0](Nat index, const auto& position) {
    if (!is_empty) visit(extents, kept, shape::digits(kept, index), 0, position);
  };
}

}  // namespace tensorlaws::oracle::preimage
