// Where a view puts a tensor's elements.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/tensor/tensor.h"

namespace tensorlaws {

/// How an input lies in memory for a target that takes strides. It fits a tensor of any rank.
struct View {
  /// The order of the axes: row-major, the last two swapped, column-major, or the first fastest.
  enum class Axes : std::uint8_t { Plain, Transposed, Reversed, Rotated } axes = Axes::Plain;
  /// The stride of the fastest axis, and the unused elements after each line along it.
  int step = 1;
  int pad = 0;
  /// Each axis along which the elements do not change has the stride 0.
  bool repeats = false;
  /// Lines are padded further, to a multiple of this.
  int pitch = 1;
};

/// In elements, one for each axis.
using Strides = std::vector<std::int64_t>;

Strides contiguous_strides(const Dims& shape);

/// For a tensor that holds as many elements as its shape asks for, and at least one.
Strides view_strides(const Tensor& tensor, const View& view);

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
