// Moves several dimensions at once, for faults that need a ratio, a difference or a product of
// sizes.
#pragma once

#include <functional>

#include "engine/shrink/search.h"

namespace tensorlaws {

/// The dimensions of the best case.
struct Movable {
  Dims sizes;
  /// The best case with other sizes, which keeps the start or the end of each axis that is cut.
  std::function<std::optional<Case>(const Dims& sizes, bool keeps_end)> resized;
};

/// For a built-in op, a dimension is a least set of axes that can change together.
Movable tied_dimensions(const Search& search);
Movable named_dimensions(const Search& search);

}  // namespace tensorlaws
