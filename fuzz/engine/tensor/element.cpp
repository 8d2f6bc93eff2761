#include "engine/tensor/element.h"

#include <fmt/format.h>

#include <stdexcept>

namespace tensorlaws {

std::string show(Element element) {
  if (!is_float(element.type)) return fmt::to_string(element.as_integer());
  return fmt::format("{} ({:#010x})", element.as_float(), element.bits);
}

void require_type(DType held, DType wanted) {
  if (held == wanted) return;
  throw std::logic_error(fmt::format("a tensor of {} was read as {}", name(held), name(wanted)));
}

}  // namespace tensorlaws
