// gather and index_select. They move bits: `T` is float, or std::uint16_t for both 16-bit types.
#include "cpu/dispatch.h"
#include "cpu/kernel.h"
#include "cpu/lookup/single_values.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lookup/gather.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// Copies whole rows, with a fast path for rows of at most two vectors.
template <class D, class T, class IndexType>
void pick_rows(const T* table, const IndexType* indices, const RectangleOf<T*> cells,
               bool prefetches, bool streamed) {
  constexpr int64_t kRowsAhead = 8;
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>)
      return pick_rows<Narrower<D>>(table, indices, cells, prefetches, streamed);
  }
  const int64_t last = cells.columns - kLanes<D>;
  if (last <= kLanes<D> && !prefetches) {
    for (int64_t row = 0; row < cells.rows; ++row) {
      const T* from = table + indices[row] * cells.row_stride;
      T* to = cells.out + row * cells.row_stride;
      hn::StoreU(hn::LoadU(d, from), d, to);
      if (last > 0) hn::StoreU(hn::LoadU(d, from + last), d, to + last);
    }
    return;
  }
  for (int64_t row = 0; row < cells.rows; ++row) {
    if (prefetches && row + kRowsAhead < cells.rows) {
      const T* ahead = table + indices[row + kRowsAhead] * cells.row_stride;
      hwy::Prefetch(ahead);
      hwy::Prefetch(ahead + std::min(kPerCacheLine<T>, cells.columns - 1));
    }
    write_line(Values{table + indices[row] * cells.row_stride}, cells.out + row * cells.row_stride,
               cells.columns, streamed);
  }
}

template <class T, class IndexType>
void write_range(const LookupWork& work, const IndexType* indices, const RangeOf<T*>& range,
                 bool streamed) {
  const int64_t inner = work.inner;
  for_each_block(range, work.length * inner, [&](int64_t outer, const RangeOf<T*>& part) {
    const T* table = work.source.as<T>() + outer * work.table_rows * inner;
    for_each_rectangle(part, inner, {}, [&](const RectangleOf<T*>& cells) {
      pick_rows<hn::ScalableTag<T>>(table + cells.column, indices + cells.row, cells,
                                    work.table_rows * inner > tuning::kFetchedSlab, streamed);
    });
  });
  if (streamed) hwy::FlushStream();
}

/// The output has the source's type.
void write(const LookupWork& work, const TypedRange& range, bool streamed) {
  if (work.index_per_cell || work.inner == 1) return pick_single_values(work, range);
  const auto write_with = [&](auto indices) {
    if (range.out.is_float32())
      return write_range(work, indices.data(), as<float>(range), streamed);
    write_range(work, indices.data(), as<std::uint16_t>(range), streamed);
  };
  std::visit(write_with, work.indices);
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

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    auto* const gather = loop_for(isa, HWY_DISPATCH_TABLE(compiled));
    const bool streamed = work_.outer * work_.length * work_.inner >= tuning::kStreamedCells;
    const Type type = work_.source.type;
    if (range.out.type == type) return gather(work_, range, streamed);
    write_converted(type, isa, range, tuning::kCachedCells, streamed,
                    [&](const TypedRange& staged) { gather(work_, staged, false); });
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
