// An index sorted by where its words go, so that a short range finds its own without a scan.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// One entry of an index. For an entry per cell these are cells of the whole output and gradient;
/// otherwise they are rows of a slab.
struct Move {
  int64_t to;
  int64_t from;
};

class Grouping {
 public:
  explicit Grouping(const LookupWork& work) : work_(work) {}

  /// The moves to `begin` up to `end`. Those to one place keep the index's order. The first call
  /// sorts, in time and memory linear in the index.
  std::span<const Move> moves_to(int64_t begin, int64_t end) const;

 private:
  const LookupWork& work_;
  mutable std::once_flag sorted_;
  mutable std::vector<Move> moves_;
};

}  // namespace tensorlaws::kernels::internal
