// The two losses and their gradients. Every sum is one chain of additions, and so one thread.
#include <cmath>

#include "cuda/cells.h"
#include "cuda/exp_log.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

__device__ float value_at(InputPointer values, int64_t offset) {
  return load<1, true>(values, offset).at[0];
}

/// The loss is one cell whose terms are all the differences.
struct SquaredErrorCells {
  static constexpr bool kIsReduction = true;

  InputPointer input;
  InputPointer target;
  LoopNest<2> kept;
  LoopNest<2> summed;
  int64_t terms;
  /// Of all the differences.
  float count;
  bool is_loss;
  bool sums;
  float gradient;

  template <int kWidth, bool kHalves>
  __device__ Floats<1> at(int64_t cell) const {
    const LoopNest<2>::Offsets first = kept.at(cell);
    const float scale = __fdiv_rn(2, count);
    float total = 0;
    for (int64_t term = 0; term < terms; ++term) {
      const LoopNest<2>::Offsets step = summed.at(term);
      const float difference =
          __fsub_rn(value_at(input, first[0] + step[0]), value_at(target, first[1] + step[1]));
      const float value = is_loss ? __fmul_rn(difference, difference)
                                  : __fmul_rn(__fmul_rn(scale, difference), gradient);
      total = is_loss || sums ? __fadd_rn(total, value) : value;
    }
    return {is_loss ? __fdiv_rn(total, count) : total};
  }
};

/// The logits and their targets, with a maximum and a logarithm in scratch memory for each row.
struct LogitRows {
  InputPointer logits;
  const void* targets;
  bool has_wide_targets;
  int64_t rows;
  int64_t classes;
  float* maxima;
  float* logarithms;

  /// Fills in the two for a row. A NaN among the logits shows in the sum.
  __device__ void operator()(int64_t row) const {
    float maximum = value_at(logits, row * classes);
    for (int64_t at = row * classes + 1; at < (row + 1) * classes; ++at) {
      if (value_at(logits, at) > maximum) maximum = value_at(logits, at);
    }
    float sum = 0;
    for (int64_t at = row * classes; at < (row + 1) * classes; ++at) {
      sum = __fadd_rn(sum, specified_exp(__fsub_rn(value_at(logits, at), maximum)));
    }
    maxima[row] = maximum;
    logarithms[row] = specified_log(sum);
  }

  __device__ int64_t target_of(int64_t row) const {
    return has_wide_targets ? static_cast<const std::int64_t*>(targets)[row]
                            : static_cast<const std::int32_t*>(targets)[row];
  }

  __device__ float log_probability(int64_t row, int64_t column) const {
    return __fsub_rn(__fsub_rn(value_at(logits, row * classes + column), maxima[row]),
                     logarithms[row]);
  }
};

struct EntropyCells {
  static constexpr bool kIsReduction = true;

  LogitRows all;
  bool is_loss;
  float gradient;

  template <int kWidth, bool kHalves>
  __device__ Floats<1> at(int64_t cell) const {
    const auto count = static_cast<float>(all.rows);
    if (is_loss) {
      float total = 0;
      for (int64_t row = 0; row < all.rows; ++row) {
        total = __fadd_rn(total, -all.log_probability(row, all.target_of(row)));
      }
      return {__fdiv_rn(total, count)};
    }
    const int64_t row = cell / all.classes;
    const int64_t column = cell % all.classes;
    const float at_target = -__fdiv_rn(gradient, count);
    const float spread = -__fmul_rn(specified_exp(all.log_probability(row, column)),
                                    all.classes == 1 ? at_target : __fadd_rn(at_target, 0));
    return {__fadd_rn(column == all.target_of(row) ? at_target : 0, spread)};
  }
};

/// Neither op is bound by its loads, so each has only the kernel that takes any type.
template <class Cells>
void write_any_types(const Queue& queue, const Cells& cells, const WriteRanges& write_ranges) {
  write_ranges([&](const TypedRange& range) { write_cells_with<true>(queue, cells, range); });
}

}  // namespace

void write(const Queue& queue, const SquaredErrorWork& work, const WriteRanges& write_ranges) {
  const ElementwiseWork& differences = work.differences;
  std::array<BroadcastAxis, 4> kept{};
  std::array<BroadcastAxis, 4> summed{};
  for (std::size_t at = 0; differences.cells() > 0 && at < kept.size(); ++at) {
    const BroadcastAxis& axis = differences.axes[at];
    (work.gradient && axis.left_stride != 0 ? kept : summed)[at] = axis;
  }
  write_any_types(
      queue,
      SquaredErrorCells{differences.left, differences.right, loops_of(kept), loops_of(summed),
                        differences.cells() / work.cells, static_cast<float>(differences.cells()),
                        !work.gradient, work.sums, work.gradient.value_or(1)},
      write_ranges);
}

void write(const Queue& queue, const EntropyWork& work, const WriteRanges& write_ranges) {
  const void* const targets =
      std::visit([](auto entries) -> const void* { return entries.data(); }, work.targets);
  queue.with_scratch(2 * (work.rows + 1) * sizeof(float), [&](std::byte* scratch) {
    auto* const maxima = reinterpret_cast<float*>(scratch);
    const LogitRows all{work.logits,  targets, work.targets.index() == 0, work.rows,
                        work.classes, maxima,  maxima + work.rows};
    if (work.rows > 0) for_each(queue, work.rows, all);
    write_any_types(queue, EntropyCells{all, !work.gradient, work.gradient.value_or(1)},
                    write_ranges);
  });
}

}  // namespace tensorlaws::kernels::internal::gpu
