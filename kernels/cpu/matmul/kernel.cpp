// A batched product as rectangles of single products, in the form that is fastest.
#include <algorithm>
#include <utility>

#include "cpu/matmul/loops.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

/// Batches that share their right side, and whose left rows follow each other, are one product.
void join_batches(ProductWork& work) {
  for (int axis = 0; axis < 2; ++axis) {
    Lines& left = work.left.lines;
    if (work.inner_batches > 1) {
      if (work.right.inner_step != 0) return;
      if (work.rows == 1 && left.term_step == 1) left.line_step = work.left.inner_step;
      if (work.left.inner_step != work.rows * left.line_step) return;
      work.rows *= work.inner_batches;
    }
    work.inner_batches = std::exchange(work.outer_batches, 1);
    work.left.inner_step = work.left.outer_step;
    work.right.inner_step = work.right.outer_step;
  }
}

class ProductKernel : public Kernel {
 public:
  explicit ProductKernel(const ProductWork& work) : work_(work) {
    join_batches(work_);
    // One column lies in memory as one row does, and a row fills the vectors.
    if (work_.columns == 1) {
      std::swap(work_.left, work_.right);
      std::swap(work_.rows, work_.columns);
      join_batches(work_);
    }
  }

  void write(Isa isa, const Range& range, Band band) const override {
    if (work_.terms == 0) {
      std::fill_n(range.out, range.end - range.begin, 0.0F);
      return;
    }
    WriteProduct* const write_product = product_loops(isa);
    const bool vast = batches() * work_.rows * work_.columns >= tuning::kStreamedCells;
    for_each_block(range, work_.rows * work_.columns, [&](int64_t batch, const Range& part) {
      const Lines left = work_.in_batch(work_.left, batch);
      const Lines right = work_.in_batch(work_.right, batch);
      for_each_rectangle(part, work_.columns, band, [&](const Rectangle& cells) {
        write_product(left.from(cells.row, 0), right.from(cells.column, 0), work_.terms, cells,
                      vast);
      });
    });
  }

  double cycles() const override {
    // A thin product waits for memory, not for arithmetic.
    const auto rows = static_cast<double>(work_.rows);
    const auto columns = static_cast<double>(work_.columns);
    const auto terms = static_cast<double>(work_.terms);
    const double words = rows * columns + (rows + columns) * terms;
    return static_cast<double>(batches()) * (rows * columns * terms / 16 + words / 4);
  }

  Cut cut(int64_t threads) const override {
    if (work_.terms == 0) return {};
    if (batches() % threads == 0 || batches() > 4 * threads) return {work_.rows * work_.columns};
    // A piece packs its rows and its columns, so the squarest one packs least.
    const auto edges = [&](int64_t bands) {
      return batches() * work_.rows * bands / threads + batches() * work_.columns / bands;
    };
    int64_t best = 1;
    for (int64_t bands = 2; bands <= std::min(threads, work_.columns / kCacheLine); ++bands) {
      if (threads % bands == 0 && edges(bands) < edges(best)) best = bands;
    }
    return {std::min(work_.rows, tuning::kTileRows) * work_.columns, best};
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
