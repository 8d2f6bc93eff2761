// The kernels that read an index: two copies, and the two sums that are their gradients.
#pragma once

#include <memory>

#include "cpu/kernel.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// A table [outer, extent, inner] and the rows [outer, length, inner] that an index picks from it.
/// A slab is either one's part for one outer position. Every entry is below `extent`.
struct LookupWork {
  /// The table for a copy, the picked rows for a sum.
  const float* source;
  Entries entries;
  /// Whether each cell of the picked rows has its own entry (gather), or each row of a slab has one
  /// that all slabs share (index_select).
  bool entry_per_cell;
  int64_t outer;
  int64_t extent;
  int64_t length;
  int64_t inner;

  /// Roughly, for all the picked rows.
  double cycles_to_move() const {
    const auto words = static_cast<double>(inner);
    return static_cast<double>(outer * length) *
           (entry_per_cell || inner == 1 ? 2 * words : 5 + words / 3);
  }
};

std::shared_ptr<const Kernel> make_gather_kernel(const LookupWork& work);
std::shared_ptr<const Kernel> make_scatter_kernel(const LookupWork& work);

}  // namespace tensorlaws::kernels::internal
