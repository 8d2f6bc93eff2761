// The gradients of gather and index_select. Each range zeroes its cells, then adds the gradient
// values that land in it, in index order. Ranges share no cell, so there are no atomics and the
// order of additions does not depend on the threads.
#include <hwy/cache_control.h>

#include <algorithm>

#include "cpu/lookup/scatter_loops.h"
#include "cpu/staging.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

/// Part of a gradient, as floats.
using Block = RectangleOf<const float*>;

/// Visits a gradient of `rows` by `columns` values, so that each column comes in order. A 16-bit
/// one is widened in blocks of at most `width` columns.
template <class Visit>
void for_each_widened(Convert* convert, InputPointer gradient, const Loop rows, int64_t columns,
                      int64_t width, const Visit& visit) {
  alignas(kCacheLine * sizeof(float)) float widened[tuning::kWidenedValues];
  const bool in_place = gradient.is_float32();
  width = in_place ? columns : std::clamp<int64_t>(columns, 1, width);
  const int64_t height = in_place ? rows.size : tuning::kWidenedValues / width;
  for (int64_t row = 0; row < rows.size; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      const InputPointer first = gradient + (row * rows.stride + column);
      Block block{row,
                  column,
                  std::min(height, rows.size - row),
                  std::min(width, columns - column),
                  rows.stride,
                  first.as<float>()};
      if (!in_place) {
        convert(widening(first, widened, block.columns, block.rows, rows.stride));
        block.row_stride = block.columns;
        block.out = widened;
      }
      visit(block);
    }
  }
}

/// `indices` and `cells` start at the block's first column, and `indices` at its first row.
template <class IndexType>
HWY_NOINLINE void add_values(const Block gradient, const IndexType* indices, int64_t index_stride,
                             const Rectangle cells) {
  const auto rows = static_cast<std::uint64_t>(cells.rows);
  for (int64_t k = 0; k < gradient.rows; ++k) {
    const float* values = gradient.out + k * gradient.row_stride;
    const IndexType* own = indices + k * index_stride;
    HWY_UNROLL(4)
    for (int64_t r = 0; r < gradient.columns; ++r) {
      const std::uint64_t row = place_of(own[r], cells);
      if (row < rows) cells.out[row * cells.row_stride + r] += values[r];
    }
  }
}

constexpr int kSlabs = 4;

/// Scatters kSlabs one-column slabs, interleaved: a repeated index must wait for its previous sum.
template <class IndexType>
HWY_NOINLINE void add_columns(const Block gradient, const IndexType* indices, int64_t index_stride,
                              float* HWY_RESTRICT out, int64_t table_rows) {
  for (int64_t k = 0; k < gradient.columns; ++k) {
    HWY_UNROLL(4)
    for (int slab = 0; slab < kSlabs; ++slab) {
      out[slab * table_rows + indices[slab * index_stride + k]] +=
          gradient.out[slab * gradient.row_stride + k];
    }
  }
}

/// Scatters one one-column slab. Runs of equal indices, as in a segment sum, add up in a register.
template <class IndexType>
HWY_NOINLINE void add_column(const float* gradient, const IndexType* indices, int64_t length,
                             float* HWY_RESTRICT out) {
  using tuning::kRun;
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

bool is_large(const LookupWork& work) {
  return work.outer * work.table_rows * work.inner >= tuning::kStreamedCells;
}

/// Calls `add` with the cells as floats of +0.0. A 16-bit output is summed in staging, in parts of
/// at most `rows` by `columns`, and rounded from there.
template <class Add>
void add_to_zeros(const ScatterLoops& loops, const LookupWork& work, const TypedRectangle& cells,
                  int64_t rows, int64_t columns, bool streams_zeros, const Add& add) {
  // Without indices the gradient may be a null pointer, to which no offset may be added.
  const auto add_any = [&](const Rectangle& sums) {
    if (work.length > 0) add(sums);
  };
  if (cells.out.is_float32()) {
    loops.clear(as<float>(cells), streams_zeros);
    return add_any(as<float>(cells));
  }
  const Staging staging(std::min(rows, cells.rows) * std::min(columns, cells.columns));
  for_each_part(cells, rows, columns, [&](const TypedRectangle& part) {
    const Rectangle sums = dense_at(staging.floats(), part);
    loops.clear(sums, false);
    add_any(sums);
    loops.convert(rounding(sums, part, is_large(work)));
  });
}

TypedRectangle one_row(const TypedRange& range) {
  const int64_t size = range.end - range.begin;
  return {0, range.begin, 1, size, size, range.out};
}

/// Writes part of slab `outer`, to which `indices` belong.
template <class IndexType>
void scan_rectangle(const ScatterLoops& loops, const LookupWork& work, int64_t outer,
                    const IndexType* indices, const TypedRectangle& cells) {
  using namespace tuning;
  const bool streams_zeros = work.table_rows * work.inner >= kStreamedCells;
  const bool in_parts = !cells.out.is_float32() && cells.rows * cells.columns > kCachedCells;
  if (work.index_per_cell) {
    const InputPointer gradient = work.source + outer * work.length * work.inner;
    // A part has all the rows, so that each index is read once.
    const int64_t columns =
        in_parts ? std::max(kStagedCells / cells.rows, kCacheLine) : cells.columns;
    return add_to_zeros(
        loops, work, cells, cells.rows, columns, streams_zeros, [&](const Rectangle& sums) {
          for_each_widened(
              loops.convert, gradient + sums.column, {work.length, work.inner}, sums.columns,
              kWidenedValues, [&](const Block& block) {
                add_values(block, indices + block.row * work.inner + sums.column + block.column,
                           work.inner, sums.part(0, block.column, sums.rows, block.columns));
              });
        });
  }
  // Each part scans all the indices. With parts of this size, that costs less than moving the rows.
  const int64_t staged = std::max(kCachedCells, kCacheLine * std::min(cells.rows, work.length));
  const int64_t columns = std::min(cells.columns, staged);
  add_to_zeros(loops, work, cells, in_parts ? staged / columns : cells.rows, columns, streams_zeros,
               [&](const Rectangle& sums) { loops.add_rows(work, outer, sums); });
}

template <class IndexType>
void scan_range(const ScatterLoops& loops, const LookupWork& work, const IndexType* indices,
                const TypedRange& range, Band band) {
  const int64_t slab = work.table_rows * work.inner;
  const int64_t picked = work.length * work.inner;
  const int64_t index_stride = work.index_per_cell ? picked : 0;
  for_each_block(range, slab, [&](int64_t outer, const TypedRange& part) {
    const InputPointer gradient = work.source + outer * picked;
    const IndexType* own = indices + outer * index_stride;
    if (work.inner > 1 || part.end - part.begin < slab) {
      return for_each_rectangle(part, work.inner, band, [&](const TypedRectangle& cells) {
        scan_rectangle(loops, work, outer, own, cells);
      });
    }
    add_to_zeros(loops, work, one_row(part), 1, slab, false, [&](const Rectangle& sums) {
      for_each_widened(loops.convert, gradient, {}, work.length, tuning::kWidenedValues,
                       [&](const Block& block) {
                         add_column(block.out, own + block.column, block.columns, sums.out);
                       });
    });
  });
}

template <class IndexType>
void scan(const ScatterLoops& loops, const LookupWork& work, const IndexType* indices,
          const TypedRange& range, Band band) {
  if (work.inner > 1) return scan_range(loops, work, indices, range, band);
  const int64_t index_stride = work.index_per_cell ? work.length : 0;
  const int64_t size = kSlabs * work.table_rows;
  for_each_block(range, size, [&](int64_t group, const TypedRange& part) {
    if (part.end - part.begin < size) {
      return scan_range(loops, work, indices,
                        {group * size + part.begin, group * size + part.end, part.out}, band);
    }
    const IndexType* own = indices + group * kSlabs * index_stride;
    add_to_zeros(loops, work, one_row(part), 1, size, false, [&](const Rectangle& sums) {
      for_each_widened(
          loops.convert, work.source + group * kSlabs * work.length, {kSlabs, work.length},
          work.length, tuning::kWidenedValues / kSlabs, [&](const Block& block) {
            add_columns(block, own + block.column, index_stride, sums.out, work.table_rows);
          });
    });
  });
}

void scatter_range(const ScatterLoops& loops, const LookupWork& work, const Grouping& grouping,
                   const TypedRange& range, Band band) {
  const int64_t slab = work.table_rows * work.inner;
  // Scanning for each of many short ranges would take time quadratic in the slab.
  if ((range.end - range.begin) * tuning::kMaxScansPerSlab >= slab) {
    std::visit([&](auto indices) { scan(loops, work, indices.data(), range, band); }, work.indices);
  } else if (band.begin == 0) {
    for_each_block(range, slab, [&](int64_t outer, const TypedRange& cells) {
      add_to_zeros(loops, work, one_row(cells), 1, tuning::kCachedCells, false,
                   [&](const Rectangle& sums) { loops.add_grouped(work, grouping, outer, sums); });
    });
  }
}

class ScatterKernel : public Kernel {
 public:
  explicit ScatterKernel(const LookupWork& work) : work_(work), grouping_(work_) {}

  void write(Isa isa, const TypedRange& range, Band band) const override {
    scatter_range(scatter_loops(isa), work_, grouping_, range, band);
    if (!range.out.is_float32() && is_large(work_)) hwy::FlushStream();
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
