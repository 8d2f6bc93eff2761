// The bounds check of an index tensor, and gather and index_select.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

template <class IndexType>
struct FlagBadIndex {
  const IndexType* indices;
  int64_t size;
  int* flag;

  __device__ void operator()(int64_t at) const {
    if (indices[at] < 0 || indices[at] >= size) *flag = 1;
  }
};

template <class IndexType>
bool all_within(const Queue& queue, std::span<const IndexType> indices, int64_t size) {
  if (indices.empty()) return true;
  int found = 0;
  queue.with_scratch(sizeof(found), [&](std::byte* flag) {
    queue.clear(flag, sizeof(found));
    for_each(queue, std::ssize(indices),
             FlagBadIndex<IndexType>{indices.data(), size, reinterpret_cast<int*>(flag)});
    check(cudaMemcpyAsync(&found, flag, sizeof(found), cudaMemcpyDeviceToHost, queue.stream),
          "read the check of an index");
    check(cudaStreamSynchronize(queue.stream), "check an index");
  });
  return found == 0;
}

template <class IndexType>
struct PickedCells {
  static constexpr bool kIsReduction = false;

  InputPointer table;
  const IndexType* indices;
  bool index_per_cell;
  int64_t table_rows;
  Divisor length;
  Divisor inner;

  bool reads_halves() const { return !table.is_float32(); }

  bool allows_fours() const {
    return !index_per_cell && inner.value() % 4 == 0 && is_aligned_for_fours(table);
  }

  template <int kWidth, bool kHalves>
  __device__ Floats<kWidth> at(int64_t cell) const {
    const RowPlace place = row_place(cell, length, inner);
    const int64_t row = indices[index_per_cell ? cell : place.row];
    return load<kWidth, kHalves>(table,
                                 (place.outer * table_rows + row) * inner.value() + place.inner);
  }
};

template <class IndexType>
PickedCells<IndexType> picked_cells(const GatherWork& work, const IndexType* indices) {
  return {work.source,        indices, work.index_per_cell, work.table_rows, Divisor(work.length),
          Divisor(work.inner)};
}

}  // namespace

bool all_below(const Queue& queue, const Entries& indices, int64_t size) {
  return std::visit([&](auto span) { return all_within(queue, span, size); }, indices);
}

void write(const Queue& queue, const GatherWork& work, const WriteRanges& write_ranges) {
  std::visit([&](auto span) { write_cells(queue, picked_cells(work, span.data()), write_ranges); },
             work.indices);
}

}  // namespace tensorlaws::kernels::internal::gpu
