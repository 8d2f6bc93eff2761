// The cross entropy and its gradient. Both first find each row's maximum, and the logarithm of its
// exponentials' sum. No matrix of probabilities is kept.
#include <cmath>

#include "cpu/float_mode.h"
#include "cpu/loss/steps.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

/// Which of two equal zeros it gives changes no result. Nor need it find a NaN: the sum will.
float greatest_of(const float* values, int64_t count) {
  std::array<float, kCacheLine> lanes;
  lanes.fill(-INFINITY);
  int64_t at = 0;
  for (; at + kCacheLine <= count; at += kCacheLine) {
    for (int64_t lane = 0; lane < kCacheLine; ++lane) {
      lanes[lane] = std::max(lanes[lane], values[at + lane]);
    }
  }
  float greatest = at > 0 ? std::ranges::max(lanes) : -INFINITY;
  for (; at < count; ++at) greatest = std::max(greatest, values[at]);
  return greatest;
}

/// Subtracts a value of `per_row` from each row.
void subtract_by_rows(Isa isa, InputPointer values, int64_t rows, int64_t columns,
                      const float* per_row, float* out) {
  const ElementwiseWork work{
      Elementwise::Sub, {}, values, {per_row}, {BroadcastAxis{columns, 1, 0}, {rows, columns, 1}}};
  write_elementwise(isa, work, {0, rows * columns, {out}});
}

/// Of the rows from `first` on.
struct Normalizers {
  int64_t first;
  std::vector<float> maxima;
  std::vector<float> logarithms;
  /// The logit of each row's target, less the row's maximum.
  std::vector<float> picked;
};

class EntropyKernel : public Kernel {
 public:
  explicit EntropyKernel(const EntropyWork& work) : work_(work) {}

  Writer prepare(Isa isa, Interval cells, Executor* executor) const override {
    if (work_.gradient) {
      const Interval rows{cells.begin / work_.classes, ceil_div(cells.end, work_.classes)};
      return [this, isa, all = normalizers_of(isa, rows, executor)](const TypedRange& range, Band) {
        write_gradient(isa, all, range);
      };
    }
    const Normalizers all = normalizers_of(isa, {0, work_.rows}, executor);
    float total = 0;
    for (int64_t row = 0; row < work_.rows; ++row)
      total += -(all.picked[row] - all.logarithms[row]);
    return writer_of(isa, {total / static_cast<float>(work_.rows)});
  }

  double cycles() const override { return work_.gradient ? cycles_for(work_.rows) : 1; }

  Work work() const override { return work_; }

 private:
  double cycles_for(int64_t rows) const { return 6 * static_cast<double>(rows * work_.classes); }

  int64_t target_of(int64_t row) const {
    return std::visit([row](auto targets) -> int64_t { return targets[row]; }, work_.targets);
  }

  Normalizers normalizers_of(Isa isa, Interval rows, Executor* executor) const {
    const std::vector<float> blank(rows.size());
    Normalizers all{rows.begin, blank, blank, blank};
    if (rows.size() == 0) return all;
    const auto worthwhile =
        static_cast<int64_t>(cycles_for(rows.size()) / tuning::kCyclesPerThread);
    const int64_t pieces =
        executor == nullptr ? 1
                            : std::min({worthwhile, rows.size(), int64_t{4} * executor->threads()});
    if (pieces < 2) {
      normalize(isa, rows, all);
      return all;
    }
    executor->run(pieces, [&](int64_t piece) {
      const IeeeMode mode;
      normalize(isa,
                {rows.begin + rows.size() * piece / pieces,
                 rows.begin + rows.size() * (piece + 1) / pieces},
                all);
    });
    return all;
  }

  /// Takes several rows at once, so that their chains of additions overlap.
  void normalize(Isa isa, Interval rows, Normalizers& all) const {
    const int64_t classes = work_.classes;
    const int64_t at_once =
        std::min(std::max(tuning::kLossCells / classes,
                          std::clamp<int64_t>(tuning::kStagedCells / classes, 1, kCacheLine)),
                 rows.size());
    const auto buffer = std::make_unique_for_overwrite<float[]>(2 * at_once * classes);
    float* const values = buffer.get();
    float* const shifted = values + at_once * classes;
    for (int64_t top = rows.begin; top < rows.end; top += at_once) {
      const int64_t count = std::min(at_once, rows.end - top);
      const int64_t place = top - all.first;
      const InputPointer logits = work_.logits + top * classes;
      if (!logits.is_float32())
        apply_to_each(isa, Elementwise::KeepLeft, logits, count * classes, {values});
      const float* const wide = logits.is_float32() ? logits.as<float>() : values;
      for (int64_t row = 0; row < count; ++row) {
        all.maxima[place + row] = greatest_of(wide + row * classes, classes);
      }
      subtract_by_rows(isa, {wide}, count, classes, &all.maxima[place], shifted);
      for (int64_t row = 0; row < count; ++row) {
        all.picked[place + row] = shifted[row * classes + target_of(top + row)];
      }
      apply_to_each(isa, Elementwise::ExpLeft, {shifted}, count * classes, {values});
      // The planner of sums drops axes of size 1, and so its kernel takes none.
      const SumWork sums{{values}, {Loop{count, count > 1 ? classes : 0}}, {Loop{classes, 1}}};
      if (classes > 1) make_kernel(sums)->write(isa, {0, count, {shifted}}, {});
      apply_to_each(isa, Elementwise::LogLeft, {classes > 1 ? shifted : values}, count,
                    {&all.logarithms[place]});
    }
  }

  void write_gradient(Isa isa, const Normalizers& all, const TypedRange& range) const {
    alignas(kCacheLine * sizeof(float)) std::array<float, tuning::kLossCells> one;
    alignas(kCacheLine * sizeof(float)) std::array<float, tuning::kLossCells> other;
    const float gradient = work_.gradient.value_or(1);
    const Scalars scalars{.count = static_cast<float>(work_.rows), .single = work_.classes == 1};
    const float at_target = -(gradient / scalars.count);
    const auto write_part = [&](const TypedRectangle& part) {
      const int64_t cells = part.rows * part.columns;
      const int64_t place = part.row - all.first;
      subtract_by_rows(isa, work_.logits + (part.row * work_.classes + part.column), part.rows,
                       part.columns, &all.maxima[place], one.data());
      subtract_by_rows(isa, {one.data()}, part.rows, part.columns, &all.logarithms[place],
                       other.data());
      apply_to_each(isa, Elementwise::SoftmaxGrad, scalars, gradient, other.data(), cells,
                    {one.data()});
      // The other term is +0.0 away from the target, and adding it changes a -0.0.
      apply_to_each(isa, Elementwise::Add, {}, 0, one.data(), cells, {other.data()});
      for (int64_t row = 0; row < part.rows; ++row) {
        const int64_t column = target_of(part.row + row) - part.column;
        if (column < 0 || column >= part.columns) continue;
        other[row * part.columns + column] = at_target + one[row * part.columns + column];
      }
      apply_to_each(isa, Elementwise::KeepLeft, {other.data()}, cells, part.out);
    };
    for_each_rectangle(range, work_.classes, {}, [&](const TypedRectangle& cells) {
      for_each_part(cells, tuning::kLossCells, write_part);
    });
  }

  EntropyWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const EntropyWork& work) {
  return std::make_shared<EntropyKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
