// A blocked matmul in which every cell is still summed in increasing k: each block of terms resumes
// from the partial sums in the output.
#include "cpu/matmul/loops.h"

#include "cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/matmul/loops.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/matmul/dots-inl.h"
#include "cpu/matmul/pack-inl.h"
#include "cpu/matmul/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// Adds one block of terms to all the cells. A panel of the left operand stays in L1 while it is
/// multiplied by a block of the right operand, which stays in L2.
template <class D>
HWY_INLINE void accumulate_block(const Lines& left, const Lines& right, int64_t terms, bool resumes,
                                 const Rectangle& cells, const Blocking& blocking,
                                 const Scratch& buffers) {
  constexpr Parts kRowGroups{tuning::kPackedAheadRows, tuning::kTileRows};
  for (int64_t column = 0, columns = 0; column < cells.columns; column += columns) {
    columns = blocking.columns.next(cells.columns - column);
    Panels right_block(right.from(column, 0));
    if (blocking.packs_right) {
      pack<kColumnTiles<D>>(right.from(column, 0), columns, terms, buffers.right);
      right_block = Panels(buffers.right, terms);
    }
    for (int64_t top = 0, rows = 0; top < cells.rows; top += rows) {
      rows = kRowGroups.next(cells.rows - top);
      Panels left_group(left.from(top, 0));
      if (blocking.packs_left) {
        // Packed rows are kept only if more columns will need them; otherwise the space is reused.
        float* const packed = buffers.left + (columns == cells.columns ? 0 : top * terms);
        if (column == 0) pack<kRowTiles>(left.from(top, 0), rows, terms, packed);
        left_group = Panels(packed, terms);
      }
      for (int64_t row = 0, height = 0; row < rows; row += height) {
        height = kRowTiles.next(rows - row);
        accumulate_strip<D>(left_group.at(row, height), right_block, terms, resumes,
                            cells.part(top + row, column, height, columns));
      }
    }
  }
}

template <class D>
void write_blocks(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  const Blocking blocking = blocking_for(left, right, terms, cells);
  const Scratch buffers = blocking.packs_left || blocking.packs_right ? scratch() : Scratch{};
  for (int64_t k = 0, count = 0; k < terms; k += count) {
    count = blocking.terms.next(terms - k);
    accumulate_block<D>(left.from(0, k), right.from(0, k), count, k > 0, cells, blocking, buffers);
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
    write_line(Scaled{*left.from(row, 0).values, right}, cells.out + row * cells.row_stride,
               cells.columns, streamed);
  }
  if (streamed) hwy::FlushStream();
}

template <class D>
void write_product(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return write_product<Narrower<D>>(left, right, terms, cells);
  }
  if (cells.rows == 1 && left.term_stride == 1 && right.line_stride != 1) {
    return write_dots<D>(left, right, terms, cells);
  }
  constexpr Parts kRowBlocks{tuning::kBlockRows, tuning::kBlockRows / 2};
  for (int64_t top = 0, rows = 0; top < cells.rows; top += rows) {
    rows = kRowBlocks.next(cells.rows - top);
    write_blocks<D>(left.from(top, 0), right, terms, cells.part(top, 0, rows, cells.columns));
  }
}

void write(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells,
           bool streamed) {
  if (terms == 1 && right.line_stride == 1) return write_outer(left, right.values, cells, streamed);
  write_product<Widest>(left, right, terms, cells);
}

Compiled<WriteProduct> compiled() { return {HWY_TARGET, write}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

WriteProduct* product_loops(Isa isa) { return loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
