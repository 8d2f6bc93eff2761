// The two copies. Rows go through memcpy and single words through plain loads, which the hardware's
// gather instructions do not beat, so there is one version for all instruction sets.
#include <algorithm>

#include "cpu/lookup.h"

namespace tensorlaws::kernels::internal {
namespace {

template <class Entry>
void write_slab(const LookupWork& work, const float* table, const Entry* entries,
                const Range& cells) {
  const int64_t inner = work.inner;
  if (inner == 1) {
    std::transform(entries + cells.begin, entries + cells.end, cells.out,
                   [table](Entry entry) { return table[entry]; });
  } else if (work.entry_per_cell) {
    for_each_block(cells, inner, [&](int64_t k, const Range& row) {
      for (int64_t r = row.begin; r < row.end; ++r) {
        row.out[r - row.begin] = table[entries[k * inner + r] * inner + r];
      }
    });
  } else {
    for_each_block(cells, inner, [&](int64_t k, const Range& row) {
      const float* picked = table + entries[k] * inner;
      std::copy(picked + row.begin, picked + row.end, row.out);
    });
  }
}

class GatherKernel : public Kernel {
 public:
  explicit GatherKernel(const LookupWork& work) : work_(work) {}

  void write(Isa /*isa*/, const Range& range) const override {
    const int64_t slab = work_.length * work_.inner;
    const auto write_with = [&](auto entries) {
      for_each_block(range, slab, [&](int64_t outer, const Range& cells) {
        write_slab(work_, work_.source + outer * work_.extent * work_.inner,
                   entries.data() + (work_.entry_per_cell ? outer * slab : 0), cells);
      });
    };
    std::visit(write_with, work_.entries);
  }

  Cost cost() const override {
    constexpr int64_t kCacheLine = 16;
    return {static_cast<double>(work_.outer * work_.length * work_.inner), kCacheLine};
  }

 private:
  LookupWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_gather_kernel(const LookupWork& work) {
  return std::make_shared<GatherKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
