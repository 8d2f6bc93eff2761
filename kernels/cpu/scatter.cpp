// The two sums. A range zeroes its cells and then adds the gradient words that are its own, in the
// index's order. Ranges share no cell, so nothing is atomic and no order depends on a thread.
#include <algorithm>

#include "cpu/dispatch.h"
#include "cpu/grouping.h"
#include "cpu/lookup.h"
#include "cpu/tuning.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/scatter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Adds a gradient row to row `to` of a slab, as far as that lies within `cells`.
HWY_INLINE void add_row(const float* HWY_RESTRICT row, int64_t inner, int64_t to,
                        const Range& cells) {
  const int64_t begin = std::max(to * inner, cells.begin);
  const int64_t count = std::min((to + 1) * inner, cells.end) - begin;
  if (count <= 0) return;
  const float* words = row + (begin - to * inner);
  float* sums = cells.out + (begin - cells.begin);
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t at = 0;
  for (; at + lanes <= count; at += lanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + at), hn::LoadU(d, words + at)), d, sums + at);
  }
  for (; at < count; ++at) sums[at] += words[at];
}

/// Looks at every entry of one slab.
template <class Entry>
void scan_slab(const LookupWork& work, const float* gradient, const Entry* entries,
               const Range& cells) {
  const int64_t inner = work.inner;
  if (!work.entry_per_cell && inner > 1) {
    for (int64_t k = 0; k < work.length; ++k)
      add_row(gradient + k * inner, inner, entries[k], cells);
    return;
  }
  const int64_t size = cells.end - cells.begin;
  for (int64_t k = 0; k < work.length; ++k, entries += inner, gradient += inner) {
    for (int64_t r = 0; r < inner; ++r) {
      const int64_t to = entries[r] * inner + r - cells.begin;
      if (to >= 0 && to < size) cells.out[to] += gradient[r];
    }
  }
}

/// Looks only at the entries that fall within `cells` of slab `outer`.
void add_grouped(const LookupWork& work, const Grouping& grouping, int64_t outer,
                 const Range& cells) {
  const int64_t inner = work.inner;
  if (work.entry_per_cell) {
    const int64_t start = outer * work.extent * inner;
    for (const Move& move : grouping.moves_to(start + cells.begin, start + cells.end)) {
      cells.out[move.to - start - cells.begin] += work.source[move.from];
    }
    return;
  }
  for (const Move& move : grouping.moves_to(cells.begin / inner, ceil_div(cells.end, inner))) {
    add_row(work.source + (outer * work.length + move.from) * inner, inner, move.to, cells);
  }
}

void write_range(const LookupWork& work, const Grouping& grouping, const Range& range) {
  const int64_t slab = work.extent * work.inner;
  // Scanning for each of many short ranges would take time quadratic in the slab.
  const bool grouped = (range.end - range.begin) * tuning::kMaxScansPerSlab < slab;
  for_each_block(range, slab, [&](int64_t outer, const Range& cells) {
    std::fill_n(cells.out, cells.end - cells.begin, 0.0F);
    if (grouped) {
      add_grouped(work, grouping, outer, cells);
      return;
    }
    const int64_t start = outer * work.length * work.inner;
    std::visit(
        [&](auto entries) {
          scan_slab(work, work.source + start, entries.data() + (work.entry_per_cell ? start : 0),
                    cells);
        },
        work.entries);
  });
}

Compiled<decltype(write_range)> compiled() { return {HWY_TARGET, write_range}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {
namespace {

HWY_EXPORT(compiled);

class ScatterKernel : public Kernel {
 public:
  explicit ScatterKernel(const LookupWork& work) : work_(work), grouping_(work_) {}

  void write(Isa isa, const Range& range) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, grouping_, range);
  }

  Cost cost() const override {
    // Cutting a slab pays only where one entry stands for a long row: each piece reads them all.
    constexpr int64_t kLongRow = 16;
    const bool cut_slabs = !work_.entry_per_cell && work_.inner >= kLongRow;
    return {static_cast<double>(work_.outer * (work_.extent + work_.length) * work_.inner),
            (cut_slabs ? 1 : work_.extent) * work_.inner};
  }

 private:
  LookupWork work_;
  Grouping grouping_;
};

}  // namespace

std::shared_ptr<const Kernel> make_scatter_kernel(const LookupWork& work) {
  return std::make_shared<ScatterKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
