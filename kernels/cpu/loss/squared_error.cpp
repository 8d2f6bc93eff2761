// The mean squared error and its gradient. The differences exist only a block at a time.
#include "cpu/loss/steps.h"
#include "cpu/tuning.h"

namespace tensorlaws::kernels::internal {
namespace {

class SquaredErrorKernel : public Kernel {
 public:
  explicit SquaredErrorKernel(const SquaredErrorWork& work) : work_(work) {}

  Writer prepare(Isa isa, Interval /*cells*/, Executor* /*executor*/) const override {
    if (!work_.gradient) return writer_of(isa, {mean_of_squares(isa)});
    return work_.sums ? writer_of(isa, summed_gradient(isa)) : nullptr;
  }

  /// The gradient of an input that is not broadcast.
  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    for_each_difference(isa, {range.begin, range.end}, [&](Interval block, const float* values) {
      scale(isa, values, block.size(), range.out + (block.begin - range.begin));
    });
  }

  double cycles() const override { return 0.6 * static_cast<double>(work_.cells); }

  Work work() const override { return work_; }

 private:
  template <class Visit>
  void for_each_difference(Isa isa, Interval cells, const Visit& visit) const {
    alignas(kCacheLine * sizeof(float)) std::array<float, tuning::kLossCells> values;
    for (int64_t at = cells.begin; at < cells.end; at += tuning::kLossCells) {
      const Interval block{at, std::min(at + tuning::kLossCells, cells.end)};
      write_elementwise(isa, work_.differences, {block.begin, block.end, {values.data()}});
      visit(block, values.data());
    }
  }

  void scale(Isa isa, const float* differences, int64_t count, OutputPointer out) const {
    apply_to_each(isa, Elementwise::MseGrad, {.scale = 2 / terms()}, work_.gradient.value_or(1),
                  differences, count, out);
  }

  float terms() const { return static_cast<float>(work_.differences.cells()); }

  float mean_of_squares(Isa isa) const {
    float total = 0;
    for_each_difference(isa, {0, work_.differences.cells()},
                        [&](Interval block, const float* values) {
                          float sum = total;
                          for (int64_t at = 0; at < block.size(); ++at)
                            sum += values[at] * values[at];
                          total = sum;
                        });
    return total / terms();
  }

  /// Goes through the differences in their order, which is then that of each cell's terms.
  std::vector<float> summed_gradient(Isa isa) const {
    std::vector<float> sums(work_.cells);
    std::array<float, tuning::kLossCells> scaled;
    const auto& [first, second, third, fourth] = work_.differences.axes;
    const auto add_line = [&](int64_t line, const RangeOf<const float*>& part) {
      const int64_t plane = line / second.size;
      float* const to = sums.data() + line % second.size * second.left_stride +
                        plane % third.size * third.left_stride +
                        plane / third.size * fourth.left_stride;
      for (int64_t at = part.begin; at < part.end; ++at) {
        to[at * first.left_stride] += part.out[at - part.begin];
      }
    };
    for_each_difference(
        isa, {0, work_.differences.cells()}, [&](Interval block, const float* values) {
          scale(isa, values, block.size(), {scaled.data()});
          for_each_block(RangeOf<const float*>{block.begin, block.end, scaled.data()}, first.size,
                         add_line);
        });
    return sums;
  }

  SquaredErrorWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const SquaredErrorWork& work) {
  return std::make_shared<SquaredErrorKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
