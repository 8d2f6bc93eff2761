// tensor/signed.bend: an axis counted from either end.
#pragma once

#include <cstdint>

#include "base/nat.h"

namespace tensorlaws::oracle::signed_ {

/// Signed.Position: `First{k}` is the integer k, and `Last{k}` is -1 - k.
struct Position {
  enum class From : std::uint8_t { First, Last };

  From from;
  U32 k;
};

/// Signed.wrap: a position out of range comes out at `limit` or past it.
constexpr U32 wrap(U32 limit, Position position) {
  if (position.from == Position::From::First) return position.k;
  return position.k < limit ? limit - 1 - position.k : limit;
}

/// Signed.inside
constexpr bool inside(U32 limit, Position position) { return position.k < limit; }

}  // namespace tensorlaws::oracle::signed_
