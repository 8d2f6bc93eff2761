#include "case/case.h"

#include <fmt/format.h>

#include <bit>
#include <limits>

namespace tensorlaws {

std::uint64_t element_count(const Dims& shape) {
  std::uint64_t count = 1;
  for (const std::uint32_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) {
      count = std::numeric_limits<std::uint64_t>::max();
    }
  }
  return count;
}

std::uint64_t data_size(const Input& input) {
  if (input.seeded) return element_count(input.shape);
  return std::visit([](const auto& data) -> std::uint64_t { return data.size(); }, input.data);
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
