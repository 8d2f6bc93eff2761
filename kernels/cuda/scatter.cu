// The two sums that read an index. A stable sort groups the entries by where their words go, and
// each cell then folds its own group in the index's order, so nothing is atomic.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

/// A gradient [outer, length, inner] whose rows are added to those of [outer, extent, inner]. With
/// an entry for each cell, each word is a row, and there is one slab.
struct Rows {
  int64_t length;
  int64_t extent;
  int64_t inner;
};

Rows rows_of(const ScatterWork& work) {
  if (!work.entry_per_cell) return {work.length, work.extent, work.inner};
  return {work.outer * work.length * work.inner, work.outer * work.extent * work.inner, 1};
}

/// Writes down which of those rows goes to which.
template <class Entry, class Number>
struct ListMove {
  const Entry* entries;
  bool entry_per_cell;
  int64_t extent;
  Divisor length;
  Divisor inner;
  Number* to;
  Number* from;

  __device__ void operator()(int64_t at) const {
    int64_t row = entries[at];
    if (entry_per_cell) {
      const RowPlace place = row_place(at, length, inner);
      row = (place.outer * extent + row) * inner.value() + place.inner;
    }
    to[at] = static_cast<Number>(row);
    from[at] = static_cast<Number>(at);
  }
};

template <class Number>
struct SummedGroups {
  static constexpr bool kFolds = true;

  const float* gradient;
  /// Sorted by `to`.
  const Number* to;
  const Number* from;
  int64_t length;
  Divisor extent;
  Divisor inner;

  bool has_fours() const { return inner.value() % 4 == 0 && is_aligned_for_fours(gradient); }

  /// The first move, from `begin` on, to this row or a later one.
  __device__ Number first_to(Number row, Number begin) const {
    for (auto end = static_cast<Number>(length); begin < end;) {
      const Number middle = begin + (end - begin) / 2;
      if (to[middle] < row) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  template <int kWidth>
  __device__ Words<kWidth> at(int64_t cell) const {
    const RowPlace place = row_place(cell, extent, inner);
    const auto row = static_cast<Number>(place.row);
    const Number begin = first_to(row, 0);
    Words<kWidth> sums{};
    if (begin == static_cast<Number>(length) || to[begin] != row) return sums;
    // With its end known, the loop can load ahead.
    const Number end = first_to(row + 1, begin);
    const float* column = gradient + place.outer * length * inner.value() + place.inner;
#pragma unroll 4
    for (Number move = begin; move < end; ++move) {
      const Words<kWidth> terms =
          load<kWidth>(column + static_cast<int64_t>(from[move]) * inner.value());
      for (int lane = 0; lane < kWidth; ++lane) {
        sums.at[lane] = __fadd_rn(sums.at[lane], terms.at[lane]);
      }
    }
    return sums;
  }
};

template <class Entry, class Number>
void list_moves(const Queue& queue, const ScatterWork& work, std::span<const Entry> entries,
                Number* to, Number* from) {
  for_each(queue, std::ssize(entries),
           ListMove<Entry, Number>{entries.data(), work.entry_per_cell, work.extent,
                                   Divisor(work.length), Divisor(work.inner), to, from});
}

/// A `Number` holds the count of the rows on both sides.
template <class Number>
void scatter(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges) {
  const Rows rows = rows_of(work);
  const int bits = static_cast<int>(std::bit_width(static_cast<Number>(rows.extent - 1) | 1U));
  cub::DoubleBuffer<Number> to;
  cub::DoubleBuffer<Number> from;
  std::size_t sorting_bytes = 0;
  // Without scratch, CUB only says how much it needs.
  const auto sort = [&](void* scratch) {
    check(cub::DeviceRadixSort::SortPairs(scratch, sorting_bytes, to, from,
                                          static_cast<Number>(rows.length), 0, bits, queue.stream),
          "sort an index");
  };
  sort(nullptr);
  constexpr int64_t kAlignment = 256;
  const int64_t list_bytes =
      ceil_div(rows.length * int64_t{sizeof(Number)}, kAlignment) * kAlignment;
  queue.with_scratch(4 * list_bytes + sorting_bytes, [&](std::byte* scratch) {
    const auto list = [&](int at) { return reinterpret_cast<Number*>(scratch + at * list_bytes); };
    to = {list(0), list(1)};
    from = {list(2), list(3)};
    std::visit([&](auto entries) { list_moves(queue, work, entries, list(0), list(2)); },
               work.entries);
    sort(list(4));
    write_cells(queue,
                SummedGroups<Number>{work.source, to.Current(), from.Current(), rows.length,
                                     Divisor(rows.extent), Divisor(rows.inner)},
                write_ranges);
  });
}

}  // namespace

void write(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges) {
  const Rows rows = rows_of(work);
  if (rows.length == 0) return write_ranges([&](const Range& range) { queue.clear(range); });
  // Half the bytes sort in about half the time.
  if (std::max(rows.length, rows.extent) <= INT32_MAX) {
    return scatter<std::uint32_t>(queue, work, write_ranges);
  }
  scatter<std::uint64_t>(queue, work, write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
