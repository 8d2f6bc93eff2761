// Reduces a batched matmul to rectangles of single products, rearranged for speed.
#include <algorithm>
#include <utility>

#include "cpu/matmul/loops.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

/// Merges batches into one product if they share the right operand and their left rows are evenly
/// spaced.
void merge_batches(ProductWork& work) {
  for (int axis = 0; axis < 2; ++axis) {
    TypedLines& left = work.left.lines;
    if (work.inner_batches > 1) {
      if (work.right.inner_stride != 0) return;
      if (work.rows == 1 && left.term_stride == 1) left.line_stride = work.left.inner_stride;
      if (work.left.inner_stride != work.rows * left.line_stride) return;
      work.rows *= work.inner_batches;
    }
    work.inner_batches = std::exchange(work.outer_batches, 1);
    work.left.inner_stride = work.left.outer_stride;
    work.right.inner_stride = work.right.outer_stride;
  }
}

class ProductKernel : public Kernel {
 public:
  explicit ProductKernel(const ProductWork& work) : work_(work) {
    merge_batches(work_);
    // A one-column output has the layout of one row, and a row can be vectorized, so swap operands.
    if (work_.columns == 1) {
      std::swap(work_.left, work_.right);
      std::swap(work_.rows, work_.columns);
      merge_batches(work_);
    }
  }

  void write(Isa isa, const TypedRange& range, Band band) const override {
    if (work_.terms == 0) return clear(range);
    WriteProduct* const write_product = product_loops(isa);
    const bool streamed = batches() * work_.rows * work_.columns >= tuning::kStreamedCells;
    for_each_block(range, work_.rows * work_.columns, [&](int64_t batch, const TypedRange& part) {
      const TypedLines left = work_.in_batch(work_.left, batch);
      const TypedLines right = work_.in_batch(work_.right, batch);
      for_each_rectangle(part, work_.columns, band, [&](const TypedRectangle& cells) {
        write_product(left.from(cells.row, 0), right.from(cells.column, 0), work_.terms, cells,
                      streamed);
      });
    });
  }

  double cycles() const override {
    // A thin product is bound by memory, not by arithmetic.
    const auto rows = static_cast<double>(work_.rows);
    const auto columns = static_cast<double>(work_.columns);
    const auto terms = static_cast<double>(work_.terms);
    const double floats_moved = rows * columns + (rows + columns) * terms;
    return static_cast<double>(batches()) * (rows * columns * terms / 16 + floats_moved / 4);
  }

  Cut cut(int64_t threads) const override {
    if (work_.terms == 0) return {};
    if (batches() % threads == 0 || batches() > 4 * threads) return {work_.rows * work_.columns};
    // Each piece packs its own rows and columns, so the squarest pieces pack the least.
    const auto edges = [&](int64_t bands) {
      return batches() * work_.rows * bands / threads + batches() * work_.columns / bands;
    };
    int64_t best = 1;
    for (int64_t bands = 2; bands <= std::min(threads, work_.columns / kCacheLine); ++bands) {
      if (threads % bands == 0 && edges(bands) < edges(best)) best = bands;
    }
    // A narrow band of a streamed right operand is too short for the hardware's prefetcher.
    const bool is_streamed = work_.rows <= tuning::kFewRows && work_.right.lines.line_stride == 1;
    return {std::min(work_.rows, tuning::kTileRows) * work_.columns, best, !is_streamed};
  }

  Work work() const override { return work_; }

 private:
  int64_t batches() const { return work_.outer_batches * work_.inner_batches; }

  ProductWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const ProductWork& work) {
  return std::make_shared<ProductKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
