// tensor/signed.bend: an axis counted from either end.
#pragma once

#include <cstdint>

#include "base/nat.h"

namespace tensorlaws::oracle::signed_ {

/// Signed.Position: Python's index 2 is {First, 2}, and its index -1 is {Last, 0}.
struct Position {
  enum class From : std::uint8_t { First, Last };

  From from;
  U32 k;
};

/// Signed.wrap: callers test the result with `< limit`.
constexpr U32 wrap(U32 limit, Position position) {
  if (position.from == Position::From::First) return position.k;
  return position.k < limit ? limit - 1 - position.k : limit;
}

/// Signed.inside
constexpr bool inside(U32 limit, Position position) { return position.k < limit; }

}  // namespace tensorlaws::oracle::signed_
