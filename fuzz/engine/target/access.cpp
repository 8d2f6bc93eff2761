#include "engine/target/access.h"

#include <fmt/format.h>

#include "engine/support/text.h"

namespace tensorlaws {

std::string show_access(std::string_view buffer, std::uint64_t bytes, std::size_t element_size,
                        std::int64_t byte_offset, std::string_view verb) {
  const auto size = static_cast<std::int64_t>(element_size);
  const auto elements = static_cast<std::int64_t>(bytes) / size;
  const std::int64_t position = (byte_offset - (byte_offset < 0 ? size - 1 : 0)) / size;
  const std::string_view unit = size == 1 ? "byte" : "element";
  return fmt::format("{} {} of {} was {}, {}", size == 1 ? "byte" : "position", position, buffer,
                     verb,
                     position < 0 ? counted(-position, unit) + " before its start"
                                  : fmt::format("{} past the end of its {}",
                                                counted(position - elements + 1, unit), elements));
}

}  // namespace tensorlaws
