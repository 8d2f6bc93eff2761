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
    case Kind::Expect: return "expect";
    case Kind::Oracle: return "oracle";
  }
  std::unreachable();
}

}  // namespace tensorlaws
