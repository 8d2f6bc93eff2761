// gather and index_select. Single values use scalar loads, since hardware gather instructions are
// no faster.
#include <cstring>

#include "cpu/dispatch.h"
#include "cpu/kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lookup/gather.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// Sets `out[at]` to column `kAcross * at` of row `indices[at]` of the table.
template <int kAcross, class IndexType>
HWY_INLINE void pick_values(const float* table, int64_t row_stride, const IndexType* indices,
                            int64_t count, float* HWY_RESTRICT out) {
  const auto pick = [&](int64_t at) {
    std::memcpy(out + at, table + indices[at] * row_stride + kAcross * at, sizeof(float));
  };
  int64_t at = 0;
  for (; at + 4 <= count; at += 4) {
    HWY_UNROLL(4)
    for (int next = 0; next < 4; ++next) pick(at + next);
  }
  for (; at < count; ++at) pick(at);
}

/// A lookup along the last axis. Each row of the rectangle is a whole slab.
template <class IndexType>
void pick_columns(const LookupWork work, const IndexType* indices, const Rectangle cells) {
  const int64_t index_stride = work.index_per_cell ? work.length : 0;
  // Random accesses give the hardware prefetcher no pattern, so prefetch the next slab by hand.
  const bool prefetches = work.table_rows > kCacheLine &&
                          work.table_rows <= cells.columns * kCacheLine &&
                          work.table_rows <= tuning::kFetchedSlab;
  for (int64_t row = 0; row < cells.rows; ++row) {
    const float* table = work.source + (cells.row + row) * work.table_rows;
    const IndexType* own = indices + (cells.row + row) * index_stride + cells.column;
    if (prefetches && row + 1 < cells.rows) {
      for (int64_t at = 0; at < work.table_rows; at += kCacheLine)
        hwy::Prefetch(table + work.table_rows + at);
    }
    pick_values<0>(table, 1, own, cells.columns, cells.out + row * cells.row_stride);
  }
}

/// Copies whole rows, with a fast path for rows of at most two vectors.
template <class D, class IndexType>
void pick_rows(const float* table, const IndexType* indices, const Rectangle cells, bool prefetches,
               bool streamed) {
  constexpr int64_t kRowsAhead = 8;
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>)
      return pick_rows<Narrower<D>>(table, indices, cells, prefetches, streamed);
  }
  const int64_t last = cells.columns - kLanes<D>;
  if (last <= kLanes<D> && !prefetches) {
    for (int64_t row = 0; row < cells.rows; ++row) {
      const float* from = table + indices[row] * cells.row_stride;
      float* to = cells.out + row * cells.row_stride;
      hn::StoreU(hn::LoadU(d, from), d, to);
      if (last > 0) hn::StoreU(hn::LoadU(d, from + last), d, to + last);
    }
    return;
  }
  for (int64_t row = 0; row < cells.rows; ++row) {
    if (prefetches && row + kRowsAhead < cells.rows) {
      const float* ahead = table + indices[row + kRowsAhead] * cells.row_stride;
      hwy::Prefetch(ahead);
      hwy::Prefetch(ahead + std::min(kCacheLine, cells.columns - 1));
    }
    write_line(Values{table + indices[row] * cells.row_stride}, cells.out + row * cells.row_stride,
               cells.columns, streamed);
  }
}

template <class IndexType>
void write_range(const LookupWork& work, const IndexType* indices, const Range& range) {
  const int64_t inner = work.inner;
  const int64_t slab = work.length * inner;
  if (inner == 1) {
    return for_each_rectangle(range, slab, {},
                              [&](const Rectangle& cells) { pick_columns(work, indices, cells); });
  }
  const bool streamed = work.outer * slab >= tuning::kStreamedCells;
  for_each_block(range, slab, [&](int64_t outer, const Range& part) {
    const float* table = work.source + outer * work.table_rows * inner;
    for_each_rectangle(part, inner, {}, [&](const Rectangle& cells) {
      if (!work.index_per_cell) {
        return pick_rows<Widest>(table + cells.column, indices + cells.row, cells,
                                 work.table_rows * inner > tuning::kFetchedSlab, streamed);
      }
      for (int64_t row = 0; row < cells.rows; ++row) {
        pick_values<1>(table + cells.column, inner,
                       indices + outer * slab + (cells.row + row) * inner + cells.column,
                       cells.columns, cells.out + row * inner);
      }
    });
  });
  if (streamed) hwy::FlushStream();
}

void write(const LookupWork& work, const Range& range) {
  std::visit([&](auto indices) { write_range(work, indices.data(), range); }, work.indices);
}

Compiled<decltype(write)> compiled() { return {HWY_TARGET, write}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {
namespace {

HWY_EXPORT(compiled);

class GatherKernel : public Kernel {
 public:
  explicit GatherKernel(const LookupWork& work) : work_(work) {}

  void write(Isa isa, const Range& range, Band /*band*/) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  double cycles() const override { return work_.cycles_to_move(); }

  Work work() const override { return GatherWork{work_}; }

 private:
  LookupWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_gather_kernel(const LookupWork& work) {
  return std::make_shared<GatherKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
