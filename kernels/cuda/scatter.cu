// The gradients of gather and index_select. A stable sort groups the indices by destination, and
// each cell then sums its own group in index order, so there are no atomics.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

/// A gradient [outer, length, inner] whose rows are added to those of [outer, table_rows, inner].
/// With an index per cell, each value counts as a row, and `outer` is 1.
struct Rows {
  int64_t length;
  int64_t table_rows;
  int64_t inner;
};

Rows rows_of(const ScatterWork& work) {
  if (!work.index_per_cell) return {work.length, work.table_rows, work.inner};
  return {work.outer * work.length * work.inner, work.outer * work.table_rows * work.inner, 1};
}

/// Records each row's source and destination, for the sort.
template <class IndexType, class Number>
struct ListMove {
  const IndexType* indices;
  bool index_per_cell;
  int64_t table_rows;
  Divisor length;
  Divisor inner;
  Number* to;
  Number* from;

  __device__ void operator()(int64_t at) const {
    int64_t row = indices[at];
    if (index_per_cell) {
      const RowPlace place = row_place(at, length, inner);
      row = (place.outer * table_rows + row) * inner.value() + place.inner;
    }
    to[at] = static_cast<Number>(row);
    from[at] = static_cast<Number>(at);
  }
};

template <class Number>
struct SummedGroups {
  static constexpr bool kIsReduction = true;

  InputPointer gradient;
  /// Sorted by `to`.
  const Number* to;
  const Number* from;
  int64_t length;
  Divisor table_rows;
  Divisor inner;

  bool reads_halves() const { return !gradient.is_float32(); }
  bool allows_fours() const { return inner.value() % 4 == 0 && is_aligned_for_fours(gradient); }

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

  template <int kWidth, bool kHalves>
  __device__ Floats<kWidth> at(int64_t cell) const {
    const RowPlace place = row_place(cell, table_rows, inner);
    const auto row = static_cast<Number>(place.row);
    const Number begin = first_to(row, 0);
    Floats<kWidth> sums{};
    if (begin == static_cast<Number>(length) || to[begin] != row) return sums;
    // With its end known, the loop can load ahead.
    const Number end = first_to(row + 1, begin);
    const int64_t column = place.outer * length * inner.value() + place.inner;
#pragma unroll(kHalves ? 1 : 4)
    for (Number move = begin; move < end; ++move) {
      const Floats<kWidth> terms = load<kWidth, kHalves>(
          gradient, column + static_cast<int64_t>(from[move]) * inner.value());
      for (int lane = 0; lane < kWidth; ++lane) {
        sums.at[lane] = __fadd_rn(sums.at[lane], terms.at[lane]);
      }
    }
    return sums;
  }
};

template <class IndexType, class Number>
void list_moves(const Queue& queue, const ScatterWork& work, std::span<const IndexType> indices,
                Number* to, Number* from) {
  for_each(queue, std::ssize(indices),
           ListMove<IndexType, Number>{indices.data(), work.index_per_cell, work.table_rows,
                                       Divisor(work.length), Divisor(work.inner), to, from});
}

/// `Number` must be wide enough to count the rows of both the gradient and the output.
template <class Number>
void scatter(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges) {
  const Rows rows = rows_of(work);
  const int bits = static_cast<int>(std::bit_width(static_cast<Number>(rows.table_rows - 1) | 1U));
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
    std::visit([&](auto indices) { list_moves(queue, work, indices, list(0), list(2)); },
               work.indices);
    sort(list(4));
    write_cells(queue,
                SummedGroups<Number>{work.source, to.Current(), from.Current(), rows.length,
                                     Divisor(rows.table_rows), Divisor(rows.inner)},
                write_ranges);
  });
}

}  // namespace

void write(const Queue& queue, const ScatterWork& work, const WriteRanges& write_ranges) {
  const Rows rows = rows_of(work);
  if (rows.length == 0) return write_ranges([&](const TypedRange& range) { queue.clear(range); });
  // 32-bit keys sort in about half the time.
  if (std::max(rows.length, rows.table_rows) <= INT32_MAX) {
    return scatter<std::uint32_t>(queue, work, write_ranges);
  }
  scatter<std::uint64_t>(queue, work, write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
