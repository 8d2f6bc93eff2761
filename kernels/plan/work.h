// What a planner hands to the CPU's kernels or to a device's. There is always a cell to write.
#pragma once

#include <array>
#include <variant>

#include "plan/range.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// One loop over a tensor, and how far a turn of it moves.
struct Loop {
  int64_t extent = 1;
  int64_t step = 0;
};

/// One loop of a broadcast, and how far each input moves in a turn of it.
struct BroadcastAxis {
  int64_t extent = 1;
  int64_t left_step = 0;
  int64_t right_step = 0;
};

struct ElementwiseWork {
  Elementwise operation;
  Scalars scalars;
  const float* left;
  const float* right;
  /// Innermost first, with neighbours merged. The first axis has steps of 0 or 1.
  std::array<BroadcastAxis, 4> axes;

  int64_t cells() const {
    return axes[0].extent * axes[1].extent * axes[2].extent * axes[3].extent;
  }
};

/// One side of a product, as lines of terms: the left's rows, or the right's columns. One of the
/// two steps is 1.
struct Lines {
  const float* words;
  int64_t line_step;
  int64_t term_step;

  Lines from(int64_t line, int64_t term) const {
    return {words + line * line_step + term * term_step, line_step, term_step};
  }
};

struct BatchedLines {
  Lines lines;
  /// How far the side moves along each batch axis: 0 where it is broadcast.
  int64_t outer_step;
  int64_t inner_step;
};

/// An output [outer_batches, inner_batches, rows, columns] whose cells each fold `terms` products.
struct ProductWork {
  BatchedLines left;
  BatchedLines right;
  int64_t outer_batches;
  int64_t inner_batches;
  int64_t rows;
  int64_t columns;
  int64_t terms;

  Lines in_batch(const BatchedLines& side, int64_t batch) const {
    Lines lines = side.lines;
    lines.words +=
        batch / inner_batches * side.outer_step + batch % inner_batches * side.inner_step;
    return lines;
  }
};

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

/// The two copies that read an index, and the two sums that are their gradients.
struct GatherWork : LookupWork {};
struct ScatterWork : LookupWork {};

/// Once neighbours are merged, kept and summed axes take turns, so there are two of each at most.
/// Both pairs are innermost first. A source without words has a summed extent of 0.
struct SumWork {
  const float* source;
  std::array<Loop, 2> kept;
  std::array<Loop, 2> summed;
};

/// A strided view, made contiguous.
struct CopyWork {
  const float* source;
  /// The output's axes with their steps in the source: innermost first, and neighbours merged.
  std::array<Loop, 4> axes;

  int64_t cells() const {
    return axes[0].extent * axes[1].extent * axes[2].extent * axes[3].extent;
  }
};

/// An output of slabs that are zeros but for `runs` runs of the source's words.
struct PlaceWork {
  const float* source;
  int64_t slabs;
  int64_t slab;
  /// Where the first run begins in its slab, and how long each is.
  int64_t start;
  int64_t run;
  Loop runs;
};

using Work = std::variant<ElementwiseWork, ProductWork, GatherWork, ScatterWork, SumWork, CopyWork,
                          PlaceWork>;

}  // namespace tensorlaws::kernels::internal
