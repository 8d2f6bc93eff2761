// The check of an index, and the two copies that read one.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

template <class Entry>
struct FlagBadEntry {
  const Entry* entries;
  int64_t extent;
  int* flag;

  __device__ void operator()(int64_t at) const {
    if (entries[at] < 0 || entries[at] >= extent) *flag = 1;
  }
};

template <class Entry>
bool all_within(const Queue& queue, std::span<const Entry> entries, int64_t extent) {
  if (entries.empty()) return true;
  int found = 0;
  queue.with_scratch(sizeof(found), [&](std::byte* flag) {
    queue.clear(flag, sizeof(found));
    for_each(queue, std::ssize(entries),
             FlagBadEntry<Entry>{entries.data(), extent, reinterpret_cast<int*>(flag)});
    check(cudaMemcpyAsync(&found, flag, sizeof(found), cudaMemcpyDeviceToHost, queue.stream),
          "read the check of an index");
    check(cudaStreamSynchronize(queue.stream), "check an index");
  });
  return found == 0;
}

template <class Entry>
struct PickedCells {
  static constexpr bool kFolds = false;

  const float* table;
  const Entry* entries;
  bool entry_per_cell;
  int64_t extent;
  Divisor length;
  Divisor inner;

  bool has_fours() const {
    return !entry_per_cell && inner.value() % 4 == 0 && is_aligned_for_fours(table);
  }

  template <int kWidth>
  __device__ Words<kWidth> at(int64_t cell) const {
    const RowPlace place = row_place(cell, length, inner);
    const int64_t row = entries[entry_per_cell ? cell : place.row];
    return load<kWidth>(table + (place.outer * extent + row) * inner.value() + place.inner);
  }
};

template <class Entry>
PickedCells<Entry> picked_cells(const GatherWork& work, const Entry* entries) {
  return {work.source,        entries, work.entry_per_cell, work.extent, Divisor(work.length),
          Divisor(work.inner)};
}

}  // namespace

bool all_below(const Queue& queue, const Entries& entries, int64_t extent) {
  return std::visit([&](auto span) { return all_within(queue, span, extent); }, entries);
}

void write(const Queue& queue, const GatherWork& work, const WriteRanges& write_ranges) {
  std::visit([&](auto span) { write_cells(queue, picked_cells(work, span.data()), write_ranges); },
             work.entries);
}

}  // namespace tensorlaws::kernels::internal::gpu
