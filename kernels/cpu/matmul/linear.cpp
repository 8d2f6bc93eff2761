// A product and its bias. Each part of the product gets its bias while it is still cached.
#include "cpu/elementwise/write.h"
#include "cpu/matmul/loops.h"
#include "cpu/staging.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

class LinearKernel : public Kernel {
 public:
  explicit LinearKernel(const LinearWork& work)
      : work_(work), product_(make_kernel(work.product)) {}

  void write(Isa isa, const TypedRange& range, Band band) const override {
    using tuning::kStagedCells;
    using tuning::kStagedColumns;
    const auto& [across, down, inner, outer] = work_.axes;
    for_each_block(range, down.size * across.size, [&](int64_t batch, const TypedRange& matrix) {
      const InputPointer bias = work_.bias + (batch % inner.size * inner.right_stride +
                                              batch / inner.size * outer.right_stride);
      for_each_rectangle(matrix, across.size, band, [&](const TypedRectangle& cells) {
        const int64_t columns =
            std::min(cells.columns, std::max(kStagedCells / cells.rows, kStagedColumns));
        for_each_part(cells, kStagedCells / columns, columns,
                      [&](const TypedRectangle& part) { write_part(isa, bias, part); });
      });
    });
  }

  double cycles() const override {
    const double repeats = static_cast<double>(work_.cells()) /
                           static_cast<double>(work_.product.rows * work_.product.columns);
    return repeats * product_->cycles() + static_cast<double>(work_.cells()) / 4;
  }

  Cut cut(int64_t threads) const override {
    return work_.is_stretched() || work_.product.columns == 1 ? Cut{} : product_->cut(threads);
  }

  Work work() const override { return work_; }

 private:
  /// A bias may stretch a product of one row or one column, which is then computed only once.
  void write_part(Isa isa, InputPointer bias, const TypedRectangle& cells) const {
    const BroadcastAxis& across = work_.axes[0];
    const BroadcastAxis& down = work_.axes[1];
    const int64_t rows = down.left_stride == 0 ? 1 : cells.rows;
    const int64_t columns = across.left_stride == 0 ? 1 : cells.columns;
    const Staging staging(tuning::kStagedCells);
    multiply(isa, work_.product.left.lines.from(down.left_stride == 0 ? 0 : cells.row, 0),
             work_.product.right.lines.from(cells.column * across.left_stride, 0),
             {0, 0, rows, columns, columns, {staging.floats()}});

    // An elementwise op writes no gaps, so rows that lie apart are written one at a time.
    const int64_t together = cells.columns == cells.row_stride ? cells.rows : 1;
    const int64_t row_stride = rows == 1 ? 0 : columns;
    for (int64_t row = 0; row < cells.rows; row += together) {
      const ElementwiseWork sum{
          .operation = Elementwise::Add,
          .left = {staging.floats() + row * row_stride},
          .right =
              bias + ((cells.row + row) * down.right_stride + cells.column * across.right_stride),
          .axes = {BroadcastAxis{cells.columns, across.left_stride, across.right_stride},
                   BroadcastAxis{together, row_stride, down.right_stride}}};
      write_elementwise(isa, sum, {0, sum.cells(), cells.out + row * cells.row_stride});
    }
  }

  void multiply(Isa isa, const TypedLines& left, const TypedLines& right,
                const TypedRectangle& sums) const {
    const int64_t terms = work_.product.terms;
    if (terms == 0) return clear({0, sums.rows * sums.columns, sums.out});
    // One column has the layout of one row, and a row can be vectorized.
    if (sums.columns > 1) return product_loops(isa)(left, right, terms, sums, false);
    product_loops(isa)(right, left, terms, {0, 0, 1, sums.rows, sums.rows, sums.out}, false);
  }

  LinearWork work_;
  std::shared_ptr<const Kernel> product_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const LinearWork& work) {
  return std::make_shared<LinearKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
