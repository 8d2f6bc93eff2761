#include "cpu/lookup/single_values.h"

#include <hwy/cache_control.h>

#include <cstring>

#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

/// Sets `out[at]` to column `kAcross * at` of row `indices[at]` of the table.
template <int kAcross, class T, class IndexType>
HWY_INLINE void pick_values(const T* table, int64_t row_stride, const IndexType* indices,
                            int64_t count, T* HWY_RESTRICT out) {
  const auto pick = [&](int64_t at) {
    std::memcpy(out + at, table + indices[at] * row_stride + kAcross * at, sizeof(T));
  };
  int64_t at = 0;
  for (; at + 4 <= count; at += 4) {
    HWY_UNROLL(4)
    for (int next = 0; next < 4; ++next) pick(at + next);
  }
  for (; at < count; ++at) pick(at);
}

/// A lookup along the last axis. Each row of the rectangle is a whole slab.
template <class T, class IndexType>
void pick_columns(const LookupWork work, const IndexType* indices, const RectangleOf<T*> cells) {
  const int64_t index_stride = work.index_per_cell ? work.length : 0;
  // Random accesses give the hardware prefetcher no pattern, so prefetch the next slab by hand.
  const bool prefetches = work.table_rows > kCacheLine &&
                          work.table_rows <= cells.columns * kCacheLine &&
                          work.table_rows <= tuning::kFetchedSlab;
  for (int64_t row = 0; row < cells.rows; ++row) {
    const T* table = work.source.as<T>() + (cells.row + row) * work.table_rows;
    const IndexType* own = indices + (cells.row + row) * index_stride + cells.column;
    if (prefetches && row + 1 < cells.rows) {
      for (int64_t at = 0; at < work.table_rows; at += kPerCacheLine<T>)
        hwy::Prefetch(table + work.table_rows + at);
    }
    pick_values<0>(table, 1, own, cells.columns, cells.out + row * cells.row_stride);
  }
}

template <class T, class IndexType>
void pick_range(const LookupWork& work, const IndexType* indices, const RangeOf<T*>& range) {
  const int64_t inner = work.inner;
  const int64_t slab = work.length * inner;
  if (inner == 1) {
    return for_each_rectangle(
        range, slab, {}, [&](const RectangleOf<T*>& cells) { pick_columns(work, indices, cells); });
  }
  for_each_block(range, slab, [&](int64_t outer, const RangeOf<T*>& part) {
    const T* table = work.source.as<T>() + outer * work.table_rows * inner;
    for_each_rectangle(part, inner, {}, [&](const RectangleOf<T*>& cells) {
      for (int64_t row = 0; row < cells.rows; ++row) {
        pick_values<1>(table + cells.column, inner,
                       indices + outer * slab + (cells.row + row) * inner + cells.column,
                       cells.columns, cells.out + row * inner);
      }
    });
  });
}

}  // namespace

void pick_single_values(const LookupWork& work, const TypedRange& range) {
  const auto pick_with = [&](auto indices) {
    if (range.out.is_float32()) return pick_range(work, indices.data(), as<float>(range));
    pick_range(work, indices.data(), as<std::uint16_t>(range));
  };
  std::visit(pick_with, work.indices);
}

}  // namespace tensorlaws::kernels::internal
