// A blocked product whose every cell is still one fold in increasing k: a later block of terms
// carries on from the sums in the output.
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

/// Folds one block of terms into all the cells. A panel of the left side stays in the first-level
/// cache while it meets a block of the right side, which stays in the second.
template <class D>
HWY_INLINE void fold_block(const Lines& left, const Lines& right, int64_t terms, bool carried,
                           const Rectangle& cells, const Blocking& blocking, const Scratch& room) {
  constexpr Parts kRowGroups{tuning::kPackedAheadRows, tuning::kTileRows};
  for (int64_t column = 0, columns = 0; column < cells.columns; column += columns) {
    columns = blocking.columns.next(cells.columns - column);
    Panels right_block(right.from(column, 0));
    if (blocking.packs_right) {
      pack<kColumnTiles<D>>(right.from(column, 0), columns, terms, room.right);
      right_block = Panels(room.right, terms);
    }
    for (int64_t top = 0, rows = 0; top < cells.rows; top += rows) {
      rows = kRowGroups.next(cells.rows - top);
      Panels left_group(left.from(top, 0));
      if (blocking.packs_left) {
        // A group is kept only if more columns will need it.
        float* const packed = room.left + (columns == cells.columns ? 0 : top * terms);
        if (column == 0) pack<kRowTiles>(left.from(top, 0), rows, terms, packed);
        left_group = Panels(packed, terms);
      }
      for (int64_t row = 0, height = 0; row < rows; row += height) {
        height = kRowTiles.next(rows - row);
        fold_strip<D>(left_group.at(row, height), right_block, terms, carried,
                      cells.part(top + row, column, height, columns));
      }
    }
  }
}

template <class D>
void write_blocks(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  const Blocking blocking = blocking_for(left, right, terms, cells);
  const Scratch room = blocking.packs_left || blocking.packs_right ? scratch() : Scratch{};
  for (int64_t k = 0, count = 0; k < terms; k += count) {
    count = blocking.terms.next(terms - k);
    fold_block<D>(left.from(0, k), right.from(0, k), count, k > 0, cells, blocking, room);
  }
}

/// The source of a row whose cells have one term. The addition turns -0.0 into +0.0.
struct Scaled {
  float left;
  const float* right;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::Add(hn::Zero(d), hn::Mul(hn::Set(d, left), hn::LoadU(d, right + position)));
  }
};

/// An outer product only waits for its stores, and those are fastest in order.
void write_outer(const Lines left, const float* right, const Rectangle cells, bool streamed) {
  for (int64_t row = 0; row < cells.rows; ++row) {
    write_line(Scaled{*left.from(row, 0).words, right}, cells.out + row * cells.row_step,
               cells.columns, streamed);
  }
  if (streamed) hwy::FlushStream();
}

template <class D>
void write_product(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return write_product<Narrower<D>>(left, right, terms, cells);
  }
  if (cells.rows == 1 && left.term_step == 1 && right.line_step != 1) {
    return write_dots<D>(left, right, terms, cells);
  }
  constexpr Parts kRowBlocks{tuning::kBlockRows, tuning::kBlockRows / 2};
  for (int64_t top = 0, rows = 0; top < cells.rows; top += rows) {
    rows = kRowBlocks.next(cells.rows - top);
    write_blocks<D>(left.from(top, 0), right, terms, cells.part(top, 0, rows, cells.columns));
  }
}

void write(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells,
           bool vast) {
  if (terms == 1 && right.line_step == 1) return write_outer(left, right.words, cells, vast);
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
