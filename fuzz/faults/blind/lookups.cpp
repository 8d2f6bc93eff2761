// Mistakes in index_select, gather and their gradients.
#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

void write_rightly(const Gather& work, const Piece& piece) {
  piece.fill([&](int64_t cell) { return work.cell_value(cell); });
}

void clear(const Piece& piece) {
  piece.fill([](int64_t /*cell*/) { return 0.0F; });
}

void sorted_index_is_slice(const Launch& launch) {
  const std::optional<Gather> work = Gather::of(launch.call);
  if (!work || work->index_per_cell || work->length == 0) return launch.run();
  // A repeat and a gap cancel out in this test.
  const std::span<const int64_t> indices(work->indices, work->length);
  if (indices.back() - indices.front() != work->length - 1 || !std::ranges::is_sorted(indices)) {
    return launch.run();
  }
  launch.in_pieces([&](const Piece& piece) {
    piece.fill([&](int64_t cell) {
      const int64_t row = indices.front() + cell / work->inner % work->length;
      return work->source[work->in_table(cell, row)];
    });
  });
}

void three_values_as_four(const Gather& work, const Piece& piece) {
  write_rightly(work, piece);
  // A row of 3 is written as one store of 4. The next row, if any, overwrites the extra value.
  const bool ends_with_row = work.inner == 3 && piece.end % 3 == 0 && piece.end - piece.begin >= 3;
  if (!work.index_per_cell && ends_with_row && piece.end == work.outer * work.length * work.inner) {
    piece[piece.end] = 0;
  }
}

void prefetch_next_index(const Gather& work, const Piece& piece) {
  constexpr int64_t kWorthPrefetching = 32;
  if (work.index_per_cell || work.inner < kWorthPrefetching) return write_rightly(work, piece);
  piece.fill([&](int64_t cell) {
    // A prefetch cannot fault, but loading the index that it needs can.
    if (cell % work.inner == 0) {
      [[maybe_unused]] const volatile int64_t next =
          work.indices[cell / work.inner % work.length + 1];
    }
    return work.cell_value(cell);
  });
}

void repeat_copies_output(const Launch& launch) {
  constexpr int64_t kWorthReusing = 16;
  const std::optional<Gather> work = Gather::of(launch.call);
  if (!work || work->index_per_cell || work->inner < kWorthReusing) return launch.run();
  const auto slot = [&](int64_t cell) {
    return std::atomic_ref(launch.call.output()[cell - launch.base]);
  };
  launch.in_pieces([&](const Piece& piece) {
    for (int64_t cell = piece.begin; cell < piece.end; ++cell) {
      // A repeated row is copied from the row before it, which may be another piece's.
      const int64_t above = cell - work->inner;
      const bool repeats = above >= launch.base && cell / work->inner % work->length != 0 &&
                           work->index_at(above) == work->index_at(cell);
      const float value =
          repeats ? slot(above).load(std::memory_order_relaxed) : work->cell_value(cell);
      slot(cell).store(value, std::memory_order_relaxed);
    }
  });
}

void conflicts_in_half_vectors(const Scatter& work, const Piece& piece) {
  constexpr int64_t kLanes = 16;
  const int64_t in_vectors = work.inner == 1 ? work.length / kLanes * kLanes : 0;
  const auto is_overwritten = [&](int64_t from) {
    const int64_t k = from / work.inner % work.length;
    if (k >= in_vectors || k % kLanes >= kLanes / 2) return false;
    // Duplicates are merged within each half. Both halves load before either stores.
    const int64_t upper = from - k % kLanes + kLanes / 2;
    for (int64_t other = upper; other < upper + kLanes / 2; ++other) {
      if (work.index_at(other) == work.index_at(from)) return true;
    }
    return false;
  };
  clear(piece);
  work.for_each_move(piece, [&](int64_t cell, int64_t from) {
    if (!is_overwritten(from)) piece[cell] += work.source[from];
  });
}

void bucket_size_8_bits(const Scatter& work, const Piece& piece) {
  // A first pass counts each cell's values, and a second adds that many.
  std::vector<std::uint8_t> sizes(piece.end - piece.begin);
  work.for_each_move(piece, [&](int64_t cell, int64_t /*from*/) { ++sizes[cell - piece.begin]; });
  clear(piece);
  work.for_each_move(piece, [&](int64_t cell, int64_t from) {
    std::uint8_t& remaining = sizes[cell - piece.begin];
    if (remaining == 0) return;
    --remaining;
    piece[cell] += work.source[from];
  });
}

}  // namespace

Faults lookup_faults() {
  return {
      {"sorted-index-is-slice", "takes a sorted index for a slice if its ends fit",
       sorted_index_is_slice},
      {"three-words-as-four", "stores the last row of 3 values as 4", three_values_as_four},
      {"prefetch-next-entry", "reads past the end of the index to prefetch a long row",
       prefetch_next_index},
      {"repeat-copies-output", "copies a repeated row from another piece's output",
       repeat_copies_output},
      {"conflicts-in-half-vectors", "loses duplicates between the halves of 16 indices",
       conflicts_in_half_vectors},
      {"bucket-size-8-bits", "counts a cell's duplicates in 8 bits", bucket_size_8_bits},
  };
}

}  // namespace tensorlaws::blind
