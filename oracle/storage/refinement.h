// storage/refinement.bend: the path that Array.get takes for an index.
#pragma once

#include "base/nat.h"
#include "storage/model.h"

namespace tensorlaws::oracle {

namespace size {

/// Size.capacity: 2^d in 32 bits.
constexpr U32 capacity(Nat d) { return d == 0 ? 1 : capacity(d - 1) << 1U; }

}  // namespace size

namespace refinement {

/// Refinement.trace: `z` says whether slot `i` of `n` lies in the low half.
constexpr model::Path trace(Nat d, U32 n, U32 i, bool z) {
  if (d == 0) return {};
  const U32 half = n >> 1U;
  const U32 j = z ? i : i - half;
  return model::Path::step(!z, trace(d - 1, half, j, j < (half >> 1U)));
}

/// Refinement.masked
constexpr U32 masked(U32 n, U32 i) { return i & (n - 1); }

/// Refinement.route_n
constexpr model::Path route_n(Nat d, U32 n, U32 i) {
  const U32 j = masked(n, i);
  return trace(d, n, j, j < (n >> 1U));
}

/// Refinement.route
constexpr model::Path route(Nat d, U32 i) { return route_n(d, size::capacity(d), i); }

}  // namespace refinement
}  // namespace tensorlaws::oracle
