// Where a view puts a tensor's elements.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/tensor/tensor.h"

namespace tensorlaws {

struct AxisView {
  /// Axes with a higher one vary faster in memory.
  int depth = 0;
  /// The unused elements after each run along it.
  int gap = 0;
  /// Its stride is negative.
  bool flipped = false;

  bool operator==(const AxisView&) const = default;
};

/// How a tensor lies in memory for a target that takes strides. It fits a tensor of any rank.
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
  /// It replaces `axes`, but only for a tensor of this rank.
  std::vector<AxisView> per_axis;
  /// If each line repeats the one before it from this element on, the two overlap as windows do.
  int hop = 0;
  /// The packed inputs of one type lie side by side, each with this many of its fastest axes.
  std::optional<int> packed;

  /// `per_axis`, or what `axes` means at this rank.
  std::vector<AxisView> axes_at(std::size_t rank) const;

  bool operator==(const View&) const = default;
};

/// In elements, one for each axis.
using Strides = std::vector<std::int64_t>;

Strides contiguous_strides(const Dims& shape);

/// The axes in memory order, the fastest-varying first.
std::vector<std::size_t> axes_in_memory(std::size_t rank, const View& view);

/// Where a tensor's elements lie in its buffer.
struct Arrangement {
  Strides strides;
  /// The place of the element whose coordinates are all 0.
  std::uint64_t origin = 0;
  /// The size of the buffer, with its gaps.
  std::uint64_t elements = 0;
  /// For a packed view: how much of each line of the shared buffer it takes.
  std::int64_t band = 0;
};

/// For a tensor of at least one element. If the view repeats or hops, the tensor must hold its
/// elements. `line` is the sum of the bands of the tensors that are packed together.
Arrangement arranged(const Tensor& tensor, const View& view, std::int64_t line = 0);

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
