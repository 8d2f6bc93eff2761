// Where a view puts a tensor's elements.
#pragma once

#include <cstdint>
#include <vector>

#include "case/case.h"

namespace tensorlaws {

/// In elements, one for each axis.
using Strides = std::vector<std::int64_t>;

Strides contiguous_strides(const Dims& shape);

/// For an input that has a view, and as many elements as its shape, at least one.
Strides view_strides(const Input& input);

/// Calls `visit(position, place)` for each element in row-major order.
template <class Visit>
void for_each_place(const Dims& shape, const Strides& strides, const Visit& visit) {
  Dims coordinates(shape.size());
  std::int64_t place = 0;
  for (std::uint64_t position = 0, count = element_count(shape); position < count; ++position) {
    visit(position, place);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      place += strides[axis];
      if (++coordinates[axis] < shape[axis]) break;
      place -= strides[axis] * shape[axis];
      coordinates[axis] = 0;
    }
  }
}

}  // namespace tensorlaws
