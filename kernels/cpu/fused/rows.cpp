// Cuts the output of a softmax or a norm into rectangles.
#include <vector>

#include "cpu/fused/row_loops.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

class RowKernel : public Kernel {
 public:
  explicit RowKernel(const RowWork& work) : work_(work) {}

  /// With `splits` a row may be in any number of pieces, so it is measured once for them all.
  Writer prepare(Isa isa, Interval cells, Executor* executor) const override {
    if (executor != nullptr) return nullptr;
    const RowLoops& loops = row_loops(isa);
    const Interval rows{cells.begin / work_.columns, ceil_div(cells.end, work_.columns)};
    std::vector<RowMeasures> measures(rows.size());
    loops.measure(work_, rows, measures.data());
    return [this, &loops, rows, measures = std::move(measures)](const TypedRange& range, Band) {
      for_each_rectangle(range, work_.columns, {}, [&](const TypedRectangle& part) {
        loops.write(work_, part, &measures[part.row - rows.begin]);
      });
    };
  }

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    const RowLoops& loops = row_loops(isa);
    for_each_rectangle(range, work_.columns, {}, [&](const TypedRectangle& part) {
      if (part.columns == work_.columns) return loops.write(work_, part, nullptr);
      RowMeasures measures;
      loops.measure(work_, {part.row, part.row + 1}, &measures);
      loops.write(work_, part, &measures);
    });
  }

  double cycles() const override {
    const bool is_norm = work_.op == RowOp::LayerNorm || work_.op == RowOp::RmsNorm;
    return static_cast<double>(work_.rows * (work_.columns + 20)) * (is_norm ? 0.7 : 1.5);
  }

  Cut cut(int64_t threads) const override {
    // A thread's last piece may be an eighth of its share, and needs a row for each lane.
    return {.grain = work_.columns, .divisible = work_.rows >= 8 * tuning::kSummedRows * threads};
  }

 private:
  RowWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const RowWork& work) {
  return std::make_shared<RowKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
