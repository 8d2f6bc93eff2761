#include "engine/tensor/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <limits>

namespace tensorlaws {

std::uint64_t element_count(const Dims& shape) {
  std::uint64_t count = 1;
  for (const std::uint32_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count)) {
      count = std::numeric_limits<std::uint64_t>::max();
    }
  }
  return count;
}

int depth_for(std::uint64_t cells) {
  return cells == 0 ? 0 : static_cast<int>(std::bit_width(cells - 1));
}

Dims broadcast_shape(Dims one, Dims other) {
  if (one.size() < other.size()) std::swap(one, other);
  std::transform(other.rbegin(), other.rend(), one.rbegin(), one.rbegin(),
                 [](std::uint32_t size, std::uint32_t own) { return own == 1 ? size : own; });
  return one;
}

Dims as_batch_of_matrices(const Dims& shape) {
  if (shape.size() < 2) return {1, 1, shape.empty() ? 1 : shape.front()};
  return around_axis(shape, shape.size() - 2);
}

Dims around_axis(const Dims& shape, std::size_t axis) {
  if (axis >= shape.size()) return {1, 1, 1};
  const auto place = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  return {saturated(element_count({shape.begin(), place})), *place,
          saturated(element_count({place + 1, shape.end()}))};
}

std::string show(const Dims& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

std::string show_cell(const Dims& shape, std::uint64_t position) {
  Dims coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return show(coordinates);
}

}  // namespace tensorlaws
