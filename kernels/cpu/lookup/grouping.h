// Indices sorted by destination, so that a short range of a scatter need not scan them all.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// One index, as a source and a destination. With an index per cell, these are offsets into the
/// whole output and gradient; otherwise they are rows of a slab.
struct Move {
  int64_t to;
  int64_t from;
};

class Grouping {
 public:
  explicit Grouping(const LookupWork& work) : work_(work) {}

  /// The moves whose destination is from `begin` up to `end`. Moves to the same destination stay in
  /// index order. The first call sorts, in time and memory linear in the number of indices.
  std::span<const Move> moves_to(int64_t begin, int64_t end) const;

 private:
  const LookupWork& work_;
  mutable std::once_flag sorted_;
  mutable std::vector<Move> moves_;
};

}  // namespace tensorlaws::kernels::internal
