#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tensorlaws {

/// A shape: the size of each axis.
using Dims = std::vector<std::uint32_t>;
using Shapes = std::vector<Dims>;

/// The product of the sizes, or the largest number if that does not fit.
std::uint64_t element_count(const Dims& shape);

/// Clamps the number to the largest size that an axis can have.
inline std::uint32_t saturated(std::uint64_t number) {
  return std::min<std::uint64_t>(number, UINT32_MAX);
}

/// As DLPack and the kernel library take a shape.
inline std::vector<std::int64_t> signed_sizes(const Dims& shape) {
  return {shape.begin(), shape.end()};
}

/// The least d for which 2^d is at least `cells`.
int depth_for(std::uint64_t cells);

/// The shape that both broadcast to, if they do.
Dims broadcast_shape(Dims one, Dims other);

/// All axes but the last two as one, and then those two. A missing axis has the size 1.
Dims as_batch_of_matrices(const Dims& shape);

/// The axes before `axis` as one, that axis, and those after it as one.
Dims around_axis(const Dims& shape, std::size_t axis);

/// "[2,3]"
std::string show(const Dims& shape);

/// The coordinates of a flat position, as "[1,0]".
std::string show_cell(const Dims& shape, std::uint64_t position);

}  // namespace tensorlaws
