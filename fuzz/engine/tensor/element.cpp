#include "engine/tensor/element.h"

#include <fmt/format.h>

#include <stdexcept>

namespace tensorlaws {

std::string show_bits(Element element) {
  return fmt::format("{:#0{}x}", element.bits, 2 + 2 * size_of(element.type));
}

std::string show(Element element) {
  if (!is_float(element.type)) return fmt::to_string(element.as_integer());
  return fmt::format("{} ({})", element.as_float(), show_bits(element));
}

void require_type(DType held, DType wanted) {
  if (held == wanted) return;
  throw std::logic_error(fmt::format("a tensor of {} was read as {}", name(held), name(wanted)));
}

}  // namespace tensorlaws
