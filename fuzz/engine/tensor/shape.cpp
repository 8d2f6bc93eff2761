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
