// The gradients of gather and index_select. Each range zeroes its cells, then adds the gradient
// values that land in it, in index order. Ranges share no cell, so there are no atomics and the
// order of additions does not depend on the threads.
#include <algorithm>

#include "cpu/dispatch.h"
#include "cpu/kernel.h"
#include "cpu/lookup/grouping.h"
#include "cpu/tuning.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lookup/scatter.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

template <class D = Widest>
HWY_INLINE void add_line(const float* HWY_RESTRICT values, float* HWY_RESTRICT sums,
                         int64_t count) {
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (count < kLanes<D>) return add_line<Narrower<D>>(values, sums, count);
  }
  // The last vector is summed first, so that cells where it overlaps are not added to twice.
  const int64_t last = count - kLanes<D>;
  const auto tail = hn::Add(hn::LoadU(d, sums + last), hn::LoadU(d, values + last));
  for (int64_t at = 0; at < last; at += kLanes<D>) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + at), hn::LoadU(d, values + at)), d, sums + at);
  }
  hn::StoreU(tail, d, sums + last);
}

/// The slab's `row`, relative to the rectangle. A row outside it gives `cells.rows` or more.
HWY_INLINE std::uint64_t place_of(int64_t row, const Rectangle& cells) { return row - cells.row; }

template <class IndexType>
void add_rows(const float* gradient, const IndexType* indices, int64_t length,
              const Rectangle cells) {
  const auto rows = static_cast<std::uint64_t>(cells.rows);
  for (int64_t k = 0; k < length; ++k) {
    const std::uint64_t row = place_of(indices[k], cells);
    if (row >= rows) continue;
    add_line(gradient + k * cells.row_stride + cells.column, cells.out + row * cells.row_stride,
             cells.columns);
  }
}

template <class IndexType>
void add_values(const float* gradient, const IndexType* indices, int64_t length,
                const Rectangle cells) {
  const auto rows = static_cast<std::uint64_t>(cells.rows);
  for (int64_t k = 0; k < length; ++k) {
    const int64_t start = k * cells.row_stride + cells.column;
    HWY_UNROLL(4)
    for (int64_t r = 0; r < cells.columns; ++r) {
      const std::uint64_t row = place_of(indices[start + r], cells);
      if (row < rows) cells.out[row * cells.row_stride + r] += gradient[start + r];
    }
  }
}

constexpr int kSlabs = 4;

/// Scatters kSlabs one-column slabs, interleaved: a repeated index must wait for its previous sum.
template <class IndexType>
void add_columns(const float* gradient, const IndexType* indices, int64_t index_stride,
                 int64_t length, float* HWY_RESTRICT out, int64_t table_rows) {
  store_line(Zeros(), out, 0, kSlabs * table_rows);
  for (int64_t k = 0; k < length; ++k) {
    HWY_UNROLL(4)
    for (int slab = 0; slab < kSlabs; ++slab) {
      out[slab * table_rows + indices[slab * index_stride + k]] += gradient[slab * length + k];
    }
  }
}

/// Scatters one one-column slab. Runs of equal indices, as in a segment sum, add up in a register.
template <class IndexType>
void add_column(const float* gradient, const IndexType* indices, int64_t length,
                float* HWY_RESTRICT out, int64_t table_rows) {
  using tuning::kRun;
  store_line(Zeros(), out, 0, table_rows);
  int64_t k = 0;
  while (k + kRun <= length) {
    if (indices[k] == indices[k + kRun - 1] && indices[k] == indices[k + 1]) {
      const IndexType index = indices[k];
      float sum = out[index];
      for (; k < length && indices[k] == index; ++k) sum += gradient[k];
      out[index] = sum;
      continue;
    }
    HWY_UNROLL(16)
    for (int64_t at = k; at < k + kRun; ++at) out[indices[at]] += gradient[at];
    k += kRun;
  }
  for (; k < length; ++k) out[indices[k]] += gradient[k];
}

/// Visits only the indices that land in `cells` of slab `outer`.
void add_grouped(const LookupWork& work, const Grouping& grouping, int64_t outer,
                 const Range& cells) {
  const int64_t inner = work.inner;
  store_line(Zeros(), cells.out, 0, cells.end - cells.begin);
  if (work.index_per_cell) {
    const int64_t start = outer * work.table_rows * inner;
    for (const Move& move : grouping.moves_to(start + cells.begin, start + cells.end)) {
      cells.out[move.to - start - cells.begin] += work.source[move.from];
    }
    return;
  }
  for (const Move& move : grouping.moves_to(cells.begin / inner, ceil_div(cells.end, inner))) {
    const int64_t begin = std::max(move.to * inner, cells.begin);
    add_line(work.source + (outer * work.length + move.from) * inner + (begin - move.to * inner),
             cells.out + (begin - cells.begin), std::min((move.to + 1) * inner, cells.end) - begin);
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

template <class IndexType>
void scan_range(const LookupWork& work, const IndexType* indices, const Range& range, Band band) {
  const int64_t slab = work.table_rows * work.inner;
  const int64_t picked = work.length * work.inner;
  const int64_t index_stride = work.index_per_cell ? picked : 0;
  for_each_block(range, slab, [&](int64_t outer, const Range& part) {
    const float* gradient = work.source + outer * picked;
    const IndexType* own = indices + outer * index_stride;
    if (work.inner == 1 && part.end - part.begin == slab) {
      return add_column(gradient, own, work.length, part.out, slab);
    }
    for_each_rectangle(part, work.inner, band, [&](const Rectangle& cells) {
      clear(cells, slab >= tuning::kStreamedCells);
      (work.index_per_cell ? add_values<IndexType> : add_rows<IndexType>)(gradient, own,
                                                                          work.length, cells);
    });
  });
}

template <class IndexType>
void scan(const LookupWork& work, const IndexType* indices, const Range& range, Band band) {
  if (work.inner > 1) return scan_range(work, indices, range, band);
  const int64_t index_stride = work.index_per_cell ? work.length : 0;
  const int64_t size = kSlabs * work.table_rows;
  for_each_block(range, size, [&](int64_t group, const Range& part) {
    if (part.end - part.begin < size) {
      return scan_range(work, indices,
                        {group * size + part.begin, group * size + part.end, part.out}, band);
    }
    add_columns(work.source + group * kSlabs * work.length, indices + group * kSlabs * index_stride,
                index_stride, work.length, part.out, work.table_rows);
  });
}

void write_range(const LookupWork& work, const Grouping& grouping, const Range& range, Band band) {
  const int64_t slab = work.table_rows * work.inner;
  // Scanning for each of many short ranges would take time quadratic in the slab.
  if ((range.end - range.begin) * tuning::kMaxScansPerSlab >= slab) {
    std::visit([&](auto indices) { scan(work, indices.data(), range, band); }, work.indices);
  } else if (band.begin == 0) {
    for_each_block(range, slab, [&](int64_t outer, const Range& cells) {
      add_grouped(work, grouping, outer, cells);
    });
  }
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

  void write(Isa isa, const Range& range, Band band) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, grouping_, range, band);
  }

  double cycles() const override {
    return work_.cycles_to_move() +
           static_cast<double>(work_.outer * work_.table_rows * work_.inner) / 4;
  }

  Cut cut(int64_t threads) const override {
    const int64_t slab = work_.table_rows * work_.inner;
    if (work_.outer >= threads) return {slab};
    // Each range within a slab scans all the indices, which pays only if an index moves a long row.
    if (!work_.index_per_cell && work_.inner >= kCacheLine) return {work_.inner};
    return {slab,
            std::clamp<int64_t>(work_.inner / (2 * kCacheLine), 1, ceil_div(threads, work_.outer))};
  }

  Work work() const override { return ScatterWork{work_}; }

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
