// The two copies. Single words go through plain loads, which the hardware's gather instructions do
// not beat.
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

/// Sets `out[at]` to the word `kAcross * at` of the row that `entries[at]` names.
template <int kAcross, class Entry>
HWY_INLINE void pick_words(const float* table, int64_t row_step, const Entry* entries,
                           int64_t count, float* HWY_RESTRICT out) {
  const auto pick = [&](int64_t at) {
    std::memcpy(out + at, table + entries[at] * row_step + kAcross * at, sizeof(float));
  };
  int64_t at = 0;
  for (; at + 4 <= count; at += 4) {
    HWY_UNROLL(4)
    for (int next = 0; next < 4; ++next) pick(at + next);
  }
  for (; at < count; ++at) pick(at);
}

/// Along the last axis, where a row of the output is a whole slab.
template <class Entry>
void pick_columns(const LookupWork work, const Entry* entries, const Rectangle cells) {
  const int64_t entry_step = work.entry_per_cell ? work.length : 0;
  // Words picked at random give the hardware no pattern by which to fetch the next slab.
  const bool fetches = work.extent > kCacheLine && work.extent <= cells.columns * kCacheLine &&
                       work.extent <= tuning::kFetchedSlab;
  for (int64_t row = 0; row < cells.rows; ++row) {
    const float* table = work.source + (cells.row + row) * work.extent;
    const Entry* own = entries + (cells.row + row) * entry_step + cells.column;
    if (fetches && row + 1 < cells.rows) {
      for (int64_t at = 0; at < work.extent; at += kCacheLine)
        hwy::Prefetch(table + work.extent + at);
    }
    pick_words<0>(table, 1, own, cells.columns, cells.out + row * cells.row_step);
  }
}

/// Rows of one or two vectors of D, or of any length.
template <class D, class Entry>
void pick_rows(const float* table, const Entry* entries, const Rectangle cells, bool fetches,
               bool streamed) {
  constexpr int64_t kRowsAhead = 8;
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>)
      return pick_rows<Narrower<D>>(table, entries, cells, fetches, streamed);
  }
  const int64_t last = cells.columns - kLanes<D>;
  if (last <= kLanes<D> && !fetches) {
    for (int64_t row = 0; row < cells.rows; ++row) {
      const float* from = table + entries[row] * cells.row_step;
      float* to = cells.out + row * cells.row_step;
      hn::StoreU(hn::LoadU(d, from), d, to);
      if (last > 0) hn::StoreU(hn::LoadU(d, from + last), d, to + last);
    }
    return;
  }
  for (int64_t row = 0; row < cells.rows; ++row) {
    if (fetches && row + kRowsAhead < cells.rows) {
      const float* ahead = table + entries[row + kRowsAhead] * cells.row_step;
      hwy::Prefetch(ahead);
      hwy::Prefetch(ahead + std::min(kCacheLine, cells.columns - 1));
    }
    write_line(Words{table + entries[row] * cells.row_step}, cells.out + row * cells.row_step,
               cells.columns, streamed);
  }
}

template <class Entry>
void write_range(const LookupWork& work, const Entry* entries, const Range& range) {
  const int64_t inner = work.inner;
  const int64_t slab = work.length * inner;
  if (inner == 1) {
    return for_each_rectangle(range, slab, {},
                              [&](const Rectangle& cells) { pick_columns(work, entries, cells); });
  }
  const bool streamed = work.outer * slab >= tuning::kStreamedCells;
  for_each_block(range, slab, [&](int64_t outer, const Range& part) {
    const float* table = work.source + outer * work.extent * inner;
    for_each_rectangle(part, inner, {}, [&](const Rectangle& cells) {
      if (!work.entry_per_cell) {
        return pick_rows<Widest>(table + cells.column, entries + cells.row, cells,
                                 work.extent * inner > tuning::kFetchedSlab, streamed);
      }
      for (int64_t row = 0; row < cells.rows; ++row) {
        pick_words<1>(table + cells.column, inner,
                      entries + outer * slab + (cells.row + row) * inner + cells.column,
                      cells.columns, cells.out + row * inner);
      }
    });
  });
  if (streamed) hwy::FlushStream();
}

void write(const LookupWork& work, const Range& range) {
  std::visit([&](auto entries) { write_range(work, entries.data(), range); }, work.entries);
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
