// All the matmuls: the choice of tile size, and the splitting of a range into whole products.
#include "cuda/ops.h"
#include "cuda/product_tile.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

using Large = Tile<128, 128, 8, 8>;
using Medium = Tile<64, 64, 16, 4>;
using Small = Tile<32, 32, 32, 2>;
using Flat = Tile<kThin, 32, 64, 1>;
using Tall = Tile<32, kThin, 64, 1>;

struct MultipliedCells {
  static constexpr bool kIsReduction = true;

  TypedLines left;
  TypedLines right;
  int64_t terms;
  LoopNest<2> loops;

  bool reads_halves() const { return !left.values.is_float32() || !right.values.is_float32(); }

  template <int kWidth, bool kHalves>
  __device__ Floats<1> at(int64_t cell) const {
    const LoopNest<2>::Offsets first = loops.at(cell);
    float sum = 0;
#pragma unroll(kHalves ? 2 : 8)
    for (int64_t term = 0; term < terms; ++term) {
      const Floats<1> x = load<1, kHalves>(left.values, first[0] + term * left.term_stride);
      const Floats<1> y = load<1, kHalves>(right.values, first[1] + term * right.term_stride);
      sum = __fadd_rn(sum, __fmul_rn(x.at[0], y.at[0]));
    }
    return {sum};
  }
};

MultipliedCells cells_of(const ProductWork& work) {
  return {work.left.lines, work.right.lines, work.terms,
          LoopNest<2>({{{work.columns, {0, work.right.lines.line_stride}},
                        {work.rows, {work.left.lines.line_stride, 0}},
                        {work.inner_batches, {work.left.inner_stride, work.right.inner_stride}},
                        {work.outer_batches, {work.left.outer_stride, work.right.outer_stride}}}})};
}

template <class Shape>
int64_t tiles_in_a_batch(const ProductWork& work) {
  return ceil_div(work.rows, Shape::kRows) * ceil_div(work.columns, Shape::kColumns);
}

template <class Shape>
LoopNest<5> corners_of(const ProductWork& work) {
  const BatchedLines& left = work.left;
  const BatchedLines& right = work.right;
  const int64_t batch = work.rows * work.columns;
  return LoopNest<5>(
      {{{ceil_div(work.columns, Shape::kColumns),
         {0, Shape::kColumns * right.lines.line_stride, Shape::kColumns, 0, Shape::kColumns}},
        {ceil_div(work.rows, Shape::kRows),
         {Shape::kRows * left.lines.line_stride, 0, Shape::kRows * work.columns, Shape::kRows, 0}},
        {work.inner_batches, {left.inner_stride, right.inner_stride, batch, 0, 0}},
        {work.outer_batches,
         {left.outer_stride, right.outer_stride, work.inner_batches * batch, 0, 0}}}});
}

template <class Shape, bool kHalves>
void launch_product(const Queue& queue, const TiledProduct& product) {
  void (*const kernels[2][2])(TiledProduct) = {
      {multiply_tiles<Shape, false, false, kHalves>, multiply_tiles<Shape, false, true, kHalves>},
      {multiply_tiles<Shape, true, false, kHalves>, multiply_tiles<Shape, true, true, kHalves>}};
  queue.launch(kernels[product.left.term_stride == 1][product.right.term_stride == 1],
               product.tiles.size(), product);
}

template <class Shape>
void launch_tiles(const Queue& queue, const ProductWork& work, Interval batches,
                  OutputPointer out) {
  const int64_t each = tiles_in_a_batch<Shape>(work);
  const TiledProduct product{.left = work.left.lines,
                             .right = work.right.lines,
                             .rows = work.rows,
                             .columns = work.columns,
                             .terms = work.terms,
                             .out = out,
                             .first_cell = batches.begin * work.rows * work.columns,
                             .tiles = {batches.begin * each, batches.end * each},
                             .corners = corners_of<Shape>(work)};
  // Only the large tile has no registers to spare for telling types apart, so only it has a copy
  // for float32.
  if constexpr (std::is_same_v<Shape, Large>) {
    if (product.left.values.is_float32() && product.right.values.is_float32() && out.is_float32()) {
      return launch_product<Shape, false>(queue, product);
    }
  }
  launch_product<Shape, true>(queue, product);
}

/// Whether such tiles are over half full each way, and enough to fill a GPU.
template <class Shape>
bool suits(const ProductWork& work, Interval batches) {
  return 2 * work.rows > Shape::kRows && 2 * work.columns > Shape::kColumns &&
         batches.size() * tiles_in_a_batch<Shape>(work) >= kTilesToFill;
}

void write_batches(const Queue& queue, const ProductWork& work, Interval batches,
                   OutputPointer out) {
  if (work.rows <= kThin) return launch_tiles<Flat>(queue, work, batches, out);
  if (work.columns <= kThin) return launch_tiles<Tall>(queue, work, batches, out);
  if (suits<Large>(work, batches)) return launch_tiles<Large>(queue, work, batches, out);
  if (suits<Medium>(work, batches)) return launch_tiles<Medium>(queue, work, batches, out);
  launch_tiles<Small>(queue, work, batches, out);
}

/// A rectangle is one row or whole rows, so it is contiguous and can be a product of its own.
void write_part(const Queue& queue, const ProductWork& work, int64_t batch,
                const TypedRectangle& cells) {
  const ProductWork part{.left = {work.in_batch(work.left, batch).from(cells.row, 0), 0, 0},
                         .right = {work.in_batch(work.right, batch).from(cells.column, 0), 0, 0},
                         .outer_batches = 1,
                         .inner_batches = 1,
                         .rows = cells.rows,
                         .columns = cells.columns,
                         .terms = work.terms};
  write_batches(queue, part, {0, 1}, cells.out);
}

void write_range(const Queue& queue, const ProductWork& work, const TypedRange& range) {
  const int64_t batch = work.rows * work.columns;
  if (work.terms == 0) return queue.clear(range);
  if (std::min(batch, range.end - range.begin) < kLeastTiledCells ||
      work.terms < kLeastTiledTerms) {
    return write_cells(queue, cells_of(work), range);
  }
  // The output as a matrix with a row for each batch.
  for_each_rectangle(range, batch, {}, [&](const TypedRectangle& some) {
    if (some.columns == batch) {
      return write_batches(queue, work, {some.row, some.row + some.rows}, some.out);
    }
    for_each_rectangle(
        TypedRange{some.column, some.column + some.columns, some.out}, work.columns, {},
        [&](const TypedRectangle& cells) { write_part(queue, work, some.row, cells); });
  });
}

}  // namespace

void write(const Queue& queue, const ProductWork& work, const WriteRanges& write_ranges) {
  write_ranges([&](const TypedRange& range) { write_range(queue, work, range); });
}

}  // namespace tensorlaws::kernels::internal::gpu
