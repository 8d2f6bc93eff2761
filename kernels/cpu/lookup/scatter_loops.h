// The parts of a scatter that work on vectors.
#pragma once

#include "cpu/convert.h"
#include "cpu/lookup/grouping.h"

namespace tensorlaws::kernels::internal {

/// The slab's `row`, relative to the rectangle. A row outside it gives `cells.rows` or more.
inline std::uint64_t place_of(int64_t row, const Rectangle& cells) { return row - cells.row; }

struct ScatterLoops {
  void (*clear)(const Rectangle& cells, bool streamed);
  /// Scans all the indices, and adds the rows that land in `cells` of slab `outer`.
  void (*add_rows)(const LookupWork& work, int64_t outer, const Rectangle& cells);
  /// Visits only the indices that land in `cells`, which see slab `outer` as one row.
  void (*add_grouped)(const LookupWork& work, const Grouping& grouping, int64_t outer,
                      const Rectangle& cells);
  Convert* convert;
};

const ScatterLoops& scatter_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
