#include "cpu/lookup/scatter_loops.h"

#include <algorithm>

#include "cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lookup/scatter_loops.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

template <class D = Widest, class T>
HWY_INLINE void add_line(const T* HWY_RESTRICT values, float* HWY_RESTRICT sums, int64_t count) {
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (count < kLanes<D>) return add_line<Narrower<D>>(values, sums, count);
  }
  // The last vector is summed first, so that cells where it overlaps are not added to twice.
  const int64_t last = count - kLanes<D>;
  const auto tail = hn::Add(hn::LoadU(d, sums + last), load(d, values + last));
  for (int64_t at = 0; at < last; at += kLanes<D>) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + at), load(d, values + at)), d, sums + at);
  }
  hn::StoreU(tail, d, sums + last);
}

template <class T, class IndexType>
void add_rows_of(const LookupWork& work, std::span<const IndexType> indices, int64_t outer,
                 const Rectangle cells) {
  const int64_t inner = work.inner;
  const T* const gradient = work.source.as<T>() + outer * work.length * inner + cells.column;
  const auto rows = static_cast<std::uint64_t>(cells.rows);
  for (int64_t k = 0; k < std::ssize(indices); ++k) {
    const std::uint64_t row = place_of(indices[k], cells);
    if (row >= rows) continue;
    add_line(gradient + k * inner, cells.out + row * cells.row_stride, cells.columns);
  }
}

void add_rows(const LookupWork& work, int64_t outer, const Rectangle& cells) {
  const auto add_with = [&](auto indices) {
    switch (work.source.type) {
      case Type::Float32: return add_rows_of<float>(work, indices, outer, cells);
      case Type::Float16: return add_rows_of<Float16>(work, indices, outer, cells);
      case Type::BFloat16: return add_rows_of<BFloat16>(work, indices, outer, cells);
    }
  };
  std::visit(add_with, work.indices);
}

template <class T>
void add_grouped_of(const LookupWork& work, const Grouping& grouping, int64_t outer,
                    const Rectangle& cells) {
  const T* const gradient = work.source.as<T>();
  const int64_t inner = work.inner;
  const int64_t first = cells.column;
  const int64_t end = first + cells.columns;
  if (work.index_per_cell) {
    const int64_t start = outer * work.table_rows * inner;
    for (const Move& move : grouping.moves_to(start + first, start + end)) {
      cells.out[move.to - start - first] += load_one(gradient + move.from);
    }
    return;
  }
  for (const Move& move : grouping.moves_to(first / inner, ceil_div(end, inner))) {
    const int64_t begin = std::max(move.to * inner, first);
    add_line(gradient + (outer * work.length + move.from) * inner + (begin - move.to * inner),
             cells.out + (begin - first), std::min((move.to + 1) * inner, end) - begin);
  }
}

void add_grouped(const LookupWork& work, const Grouping& grouping, int64_t outer,
                 const Rectangle& cells) {
  switch (work.source.type) {
    case Type::Float32: return add_grouped_of<float>(work, grouping, outer, cells);
    case Type::Float16: return add_grouped_of<Float16>(work, grouping, outer, cells);
    case Type::BFloat16: return add_grouped_of<BFloat16>(work, grouping, outer, cells);
  }
}

void clear(const Rectangle& cells, bool streamed) {
  const bool one_line = cells.columns == cells.row_stride;
  for (int64_t row = 0; row < (one_line ? 1 : cells.rows); ++row) {
    write_line(Zeros(), cells.out + row * cells.row_stride,
               (one_line ? cells.rows : 1) * cells.columns, streamed);
  }
  if (streamed) hwy::FlushStream();
}

Compiled<const ScatterLoops> compiled() {
  static constexpr ScatterLoops kLoops{clear, add_rows, add_grouped, convert};
  return {HWY_TARGET, &kLoops};
}

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

const ScatterLoops& scatter_loops(Isa isa) { return *loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
