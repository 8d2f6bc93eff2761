#include "judge/finding.h"

#include <utility>

namespace tensorlaws {

std::string_view name(Kind kind) {
  switch (kind) {
    case Kind::Value: return "value";
    case Kind::Unwritten: return "unwritten";
    case Kind::Shape: return "shape";
    case Kind::Refusal: return "refusal";
    case Kind::Guard: return "guard";
    case Kind::Input: return "input";
    case Kind::Pieces: return "pieces";
    case Kind::Crash: return "crash";
    case Kind::Hang: return "hang";
    case Kind::Leak: return "leak";
    case Kind::Memory: return "memory";
    case Kind::Expect: return "expect";
    case Kind::Oracle: return "oracle";
  }
  std::unreachable();
}

std::optional<Kind> kind_named(std::string_view text) {
  for (int number = 0; number <= std::to_underlying(Kind::Oracle); ++number) {
    if (name(static_cast<Kind>(number)) == text) return static_cast<Kind>(number);
  }
  return std::nullopt;
}

}  // namespace tensorlaws
