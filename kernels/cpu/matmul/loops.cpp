// A blocked matmul in which every cell is still summed in increasing k: each block of terms resumes
// from the partial sums in the output, or in staging if the output has a 16-bit type.
#include "cpu/matmul/loops.h"

#include "cpu/dispatch.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/loops.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/matmul/dots-inl.h"
#include "cpu/matmul/pack_halves-inl.h"
#include "cpu/matmul/products-inl.h"
#include "cpu/matmul/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

bool are_float32(const TypedLines& left, const TypedLines& right) {
  return left.values.is_float32() && right.values.is_float32();
}

/// Where a rectangle is summed, and where it is rounded to after its last term, if anywhere.
struct Cells {
  Rectangle sums;
  const TypedRectangle* rounded = nullptr;
  bool streamed = false;
};

/// Adds one block of terms to all the cells. A panel of the left operand stays in L1 while it is
/// multiplied by a block of the right operand, which stays in L2.
template <class D>
HWY_INLINE void accumulate_block(const TypedLines& left, const TypedLines& right, int64_t terms,
                                 bool resumes, const Cells& cells, const Blocking& blocking,
                                 const Scratch& buffers) {
  constexpr Parts kRowGroups{tuning::kPackedAheadRows, tuning::kTileRows};
  constexpr Parts kWidestTiles = kColumnTiles<Widest>;
  const Rectangle& sums = cells.sums;
  for (int64_t column = 0, columns = 0; column < sums.columns; column += columns) {
    columns = blocking.columns.next(sums.columns - column);
    const TypedLines right_lines = right.from(column, 0);
    // Only whole tiles read 16-bit values in place. The last few columns are packed.
    const bool reads_halves = !blocking.packs_right && !right.values.is_float32() &&
                              kWidestTiles.next(columns) == kWidestTiles.most;
    Panels right_block(as<float>(right_lines));
    if (reads_halves) {
      columns = kWidestTiles.repeats(columns) * kWidestTiles.most;
    } else if (blocking.packs_right || !right.values.is_float32()) {
      pack<kColumnTiles<D>>(right_lines, columns, terms, buffers.right);
      right_block = Panels(buffers.right, terms);
    }
    for (int64_t top = 0, rows = 0; top < sums.rows; top += rows) {
      rows = kRowGroups.next(sums.rows - top);
      // Packed rows are kept only if more columns will need them; otherwise the space is reused.
      float* const packed =
          buffers.left + (blocking.packs_left && columns < sums.columns ? top * terms : 0);
      if (blocking.packs_left && column == 0)
        pack<kRowTiles>(left.from(top, 0), rows, terms, packed);
      for (int64_t row = 0, height = 0; row < rows; row += height) {
        height = kRowTiles.next(rows - row);
        const Lines panel = blocking.packs_left
                                ? Panels(packed, terms).at(row, height)
                                : unpacked(left.from(top + row, 0), height, terms, packed);
        if (!blocking.packs_left && !left.values.is_float32() && left.term_stride == 1) {
          // Widening the next strip would otherwise wait for memory, with nothing else to do.
          const int64_t next = top + row + height;
          prefetch_rows(left.from(next, 0), std::min(tuning::kTileRows, sums.rows - next), terms);
        }
        Rectangle strip = sums.part(top + row, column, height, columns);
        // Sums that begin and end in this block all take one place, which stays in the cache.
        if (cells.rounded != nullptr && !resumes) strip.out = sums.out;
        if (reads_halves) {
          accumulate_half_strip(panel, right_lines, terms, resumes, strip);
        } else {
          accumulate_strip<D>(panel, right_block, terms, resumes, strip);
        }
        if (cells.rounded == nullptr) continue;
        convert(rounding(
            strip, cells.rounded->part(strip.row - cells.rounded->row, column, height, columns),
            cells.streamed));
      }
    }
  }
}

template <class D>
void write_blocks(const TypedLines& left, const TypedLines& right, int64_t terms,
                  const Cells& cells) {
  const Blocking blocking = blocking_for(left, right, terms, cells.sums, kLanes<D>);
  const bool in_place = !blocking.packs_left && !blocking.packs_right && are_float32(left, right);
  const Scratch buffers = in_place ? Scratch{} : scratch();
  const Cells unfinished{cells.sums};
  for (int64_t k = 0, count = 0; k < terms; k += count) {
    count = blocking.terms.next(terms - k);
    TypedLines left_block = left.from(0, k);
    if (!blocking.packs_left && !left.values.is_float32() &&
        cells.sums.rows * count <= tuning::kNearValues) {
      // One call costs less than one for each strip.
      const Lines widened = unpacked(left_block, cells.sums.rows, count, buffers.left);
      left_block = {{widened.values}, widened.line_stride, widened.term_stride};
    }
    accumulate_block<D>(left_block, right.from(0, k), count, k > 0,
                        k + count == terms ? cells : unfinished, blocking, buffers);
  }
}

/// Computes one row of an outer product for `write_line`. Adding to zero turns -0.0 into +0.0.
struct Scaled {
  float left;
  const float* right;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::Add(hn::Zero(d), hn::Mul(hn::Set(d, left), hn::LoadU(d, right + position)));
  }
};

/// An outer product is bound by its stores, which are fastest in memory order.
void write_outer(const Lines left, const float* right, const Rectangle cells, bool streamed) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    write_line(Scaled{float_at(left.from(row, 0).values), right},
               cells.out + row * cells.row_stride, cells.columns, streamed);
  }
  if (streamed) hwy::FlushStream();
}

/// Whether this is a few rows times columns that are contiguous along k, with a length that suits.
bool is_dots(const TypedLines& left, const TypedLines& right, int64_t terms,
             const Rectangle& sums) {
  if (left.term_stride != 1 || right.line_stride == 1) return false;
  if (are_float32(left, right)) return sums.rows <= tuning::kDotRows;
  return sums.rows == 1 && (left.values.is_float32() || terms <= kLeftScratch) &&
         (right.values.is_float32() || terms >= kTransposedHalves);
}

template <class D>
void write_product(const TypedLines& left, const TypedLines& right, int64_t terms,
                   const Cells& cells) {
  const Rectangle& sums = cells.sums;
  if constexpr (kLanes<D> > 1) {
    if (sums.columns < kLanes<D>) return write_product<Narrower<D>>(left, right, terms, cells);
  }
  if (is_dots(left, right, terms, sums)) {
    const Lines rows =
        left.values.is_float32() ? as<float>(left) : unpacked(left, 1, terms, scratch().left);
    if (right.values.is_float32()) {
      write_dots<D>(rows, as<float>(right), terms, sums);
    } else {
      sum_half_lines<true>(
          {right.values, {sums.columns, right.line_stride}, terms, {}, rows.values}, sums.out);
    }
    if (cells.rounded != nullptr) convert(rounding(sums, *cells.rounded, cells.streamed));
    return;
  }
  constexpr Parts kRowBlocks{tuning::kBlockRows, tuning::kBlockRows / 2};
  for (int64_t top = 0, rows = 0; top < sums.rows; top += rows) {
    rows = kRowBlocks.next(sums.rows - top);
    write_blocks<D>(left.from(top, 0), right, terms,
                    {sums.part(top, 0, rows, sums.columns), cells.rounded, cells.streamed});
  }
}

/// For a 16-bit output. Sums it in parts that fit in the thread's staging.
void write_rounded(const TypedLines& left, const TypedLines& right, int64_t terms,
                   const TypedRectangle& cells, bool streamed) {
  using tuning::kStagedCells;
  using tuning::kStagedColumns;
  const Staging staging(kStagedCells);
  int64_t rows = cells.rows;
  int64_t columns = cells.columns;
  if (rows * columns <= tuning::kWidenedValues) {
    // So few cells stay in L1, and are rounded faster at once than strip by strip.
    const Rectangle sums = dense_at(staging.floats(), cells);
    write_product<Widest>(left, right, terms, {sums});
    return convert(rounding(sums, cells));
  }
  if (rows * columns > kStagedCells) {
    const int64_t widths = std::max<int64_t>(kStagedCells / kStagedColumns / rows, 1);
    columns = std::min(columns, widths * kStagedColumns);
    rows = kStagedCells / columns;
  }
  for_each_part(cells, rows, columns, [&](const TypedRectangle& part) {
    write_product<Widest>(left.from(part.row - cells.row, 0),
                          right.from(part.column - cells.column, 0), terms,
                          {dense_at(staging.floats(), part), &part, streamed});
  });
  if (streamed) hwy::FlushStream();
}

void write(const TypedLines& left, const TypedLines& right, int64_t terms,
           const TypedRectangle& cells, bool streamed) {
  if (!cells.out.is_float32()) return write_rounded(left, right, terms, cells, streamed);
  if (terms == 1 && right.line_stride == 1 && are_float32(left, right)) {
    return write_outer(as<float>(left), right.values.as<float>(), as<float>(cells), streamed);
  }
  write_product<Widest>(left, right, terms, {as<float>(cells)});
}

Compiled<WriteProduct> compiled() { return {HWY_TARGET, write}; }

}  // namespace

void multiply(const TypedLines& left, const TypedLines& right, int64_t terms,
              const Rectangle& sums) {
  write_product<Widest>(left, right, terms, {sums});
}

void accumulate_in_place(const Lines& left, const Lines& right, int64_t terms, bool resumes,
                         const Rectangle& sums) {
  for (int64_t row = 0, height = 0; row < sums.rows; row += height) {
    height = kRowTiles.next(sums.rows - row);
    accumulate_strip<Widest>(left.from(row, 0), Panels(right), terms, resumes,
                             sums.part(row, 0, height, sums.columns));
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

WriteProduct* product_loops(Isa isa) { return loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
