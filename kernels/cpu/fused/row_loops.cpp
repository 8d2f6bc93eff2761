// Softmax, log-softmax and the two norms. A few rows at a time are measured, and then written while
// they are still in the cache.
#include "cpu/fused/row_loops.h"

#include <cmath>

#include "cpu/dispatch.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/row_loops.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/fused/row_sums-inl.h"
#include "cpu/fused/softmax-inl.h"
#include "cpu/fused/typed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

using tuning::kSummedRows;

struct Shifted {
  const float* values;
  float shift;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::Sub(hn::LoadU(d, values + position), hn::Set(d, shift));
  }
};

template <bool kCentres>
struct Normed {
  const float* values;
  const float* weight;
  const float* bias;
  RowMeasures row;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    auto value = hn::LoadU(d, values + position);
    if constexpr (kCentres) value = hn::Sub(value, hn::Set(d, row.shift));
    value = hn::Mul(hn::Mul(value, hn::Set(d, row.scale)), hn::LoadU(d, weight + position));
    if constexpr (kCentres) value = hn::Add(value, hn::LoadU(d, bias + position));
    return value;
  }
};

/// Holds a few rows, or the same few columns of each.
class RowGroup {
 public:
  RowGroup(const RowWork& work, int64_t most_rows, int64_t columns)
      : work_(work),
        columns_(columns),
        // An odd number of cache lines, so that the rows map to different cache sets.
        stride_(columns < tuning::kShortRow ? columns
                                            : (ceil_div(columns, kCacheLine) | 1) * kCacheLine),
        most_rows_(std::min(most_rows,
                            std::clamp<int64_t>(tuning::kStagedCells / stride_, 1, kSummedRows))),
        staging_((2 * most_rows_ + 3) * stride_) {}

  int64_t most_rows() const { return most_rows_; }

  void load(int64_t row, int64_t column, int64_t count) {
    const InputPointer first = work_.input + (row * work_.columns + column);
    rows_ = {first.as<float>(), work_.columns, count, columns_};
    if (first.is_float32()) {
      const int64_t following = std::min(count, work_.rows - row - count);
      next_ = {following > 0 ? rows_[count] : nullptr, work_.columns, following, columns_};
      return;
    }
    convert({first, {widened()}, columns_, count, work_.columns, stride_, false, false});
    rows_ = {widened(), stride_, count, columns_};
  }

  /// Where the loaded rows will be written.
  void expect_output(const float* out) { out_ = out; }

  void load_parameters(int64_t column) {
    if (work_.weight.address != nullptr)
      weight_ = floats_of(work_.weight + column, columns_, line(0));
    if (work_.bias.address != nullptr) bias_ = floats_of(work_.bias + column, columns_, line(1));
  }

  /// The rows must be whole.
  void measure(RowMeasures* measures) const {
    float shifts[kSummedRows] = {};
    float sums[kSummedRows];
    const auto length = static_cast<float>(columns_);
    if (work_.op == RowOp::RmsNorm) {
      sum_rows<Terms::Squares>(rows_, shifts, sums);
    } else if (work_.op == RowOp::LayerNorm) {
      sum_rows<Terms::Values>(rows_, shifts, sums);
      for (int64_t row = 0; row < rows_.count; ++row) shifts[row] = sums[row] / length;
      sum_rows<Terms::CentredSquares>(rows_, shifts, sums);
    } else {
      exponentiate_from_maxima(measures);
      sum_rows<Terms::Values>({terms(0), stride_, rows_.count, columns_}, shifts, sums);
    }
    float logarithms[kSummedRows];
    if (work_.op == RowOp::LogSoftmax) map_line(Just<DoubleLog>(), sums, logarithms, rows_.count);
    for (int64_t row = 0; row < rows_.count; ++row) {
      if (work_.op == RowOp::Softmax) {
        measures[row].scale = sums[row];
      } else if (work_.op == RowOp::LogSoftmax) {
        measures[row].shift += logarithms[row];
      } else {
        const double variance = sums[row] / length + work_.epsilon;
        measures[row] = {shifts[row], static_cast<float>(1 / std::sqrt(variance))};
      }
    }
  }

  /// `measure` does this too.
  void exponentiate(const RowMeasures* measures) const {
    if (columns_ >= tuning::kShortRow) {
      for (int64_t row = 0; row < rows_.count; ++row) {
        // The exponentials leave the memory idle, and the other steps would wait for it.
        const Ahead ahead{row < next_.count ? next_[row] : nullptr,
                          out_ != nullptr ? out_ + row * work_.columns : nullptr};
        map_line(ShiftedExp{measures[row].shift}, rows_[row], terms(row), columns_, false, ahead);
      }
      return;
    }
    float shifted[kSummedRows * tuning::kShortRow];
    for (int64_t row = 0; row < rows_.count; ++row)
      store_line(Shifted{rows_[row], measures[row].shift}, shifted + row * columns_, 0, columns_);
    map_line(ShiftedExp{0}, shifted, terms(0), rows_.count * columns_);
  }

  void write(int64_t row, RowMeasures measures, OutputPointer out, bool streamed) const {
    float* const place = place_for(out, line(2));
    const float* const values = rows_[row];
    switch (work_.op) {
      case RowOp::Softmax:
        write_line(Shares{terms(row), measures.scale}, place, columns_, streamed);
        break;
      case RowOp::LogSoftmax:
        write_line(Shifted{values, measures.shift}, place, columns_, streamed);
        break;
      case RowOp::LayerNorm:
        write_line(Normed<true>{values, weight_, bias_, measures}, place, columns_, streamed);
        break;
      case RowOp::RmsNorm:
        write_line(Normed<false>{values, weight_, bias_, measures}, place, columns_, streamed);
    }
    finish(place, out, columns_);
  }

 private:
  void exponentiate_from_maxima(RowMeasures* measures) const {
    // Long rows do not all fit in the cache, so each is finished before the next is read.
    const bool are_long = columns_ > tuning::kLongRow;
    for (int64_t row = 0; row < rows_.count; ++row) {
      measures[row].shift = greatest_of(rows_[row], columns_);
      if (!are_long) continue;
      const Ahead ahead{row + 1 < rows_.count ? rows_[row + 1] : next_.values};
      map_line(ShiftedExp{measures[row].shift}, rows_[row], terms(row), columns_, false, ahead);
    }
    if (!are_long) exponentiate(measures);
  }

  float* line(int64_t number) const { return staging_.floats() + number * stride_; }
  float* terms(int64_t row) const { return line(3 + row); }
  float* widened() const { return terms(most_rows_); }

  const RowWork& work_;
  int64_t columns_;
  int64_t stride_;
  int64_t most_rows_;
  Staging staging_;
  Rows rows_{};
  Rows next_{};
  const float* out_ = nullptr;
  const float* weight_ = nullptr;
  const float* bias_ = nullptr;
};

void measure_rows(const RowWork& work, Interval rows, RowMeasures* measures) {
  RowGroup group(work, rows.size(), work.columns);
  for (int64_t top = 0; top < rows.size(); top += group.most_rows()) {
    group.load(rows.begin + top, 0, std::min(group.most_rows(), rows.size() - top));
    group.measure(measures + top);
  }
}

void write_rows(const RowWork& work, const TypedRectangle& cells, const RowMeasures* known) {
  const bool streamed =
      work.rows * work.columns >= tuning::kStreamedCells && cells.out.is_float32();
  RowGroup group(work, cells.rows, cells.columns);
  group.load_parameters(cells.column);
  RowMeasures own[kSummedRows];
  for (int64_t top = 0; top < cells.rows; top += group.most_rows()) {
    const int64_t count = std::min(group.most_rows(), cells.rows - top);
    const RowMeasures* const measures = known != nullptr ? known + top : own;
    group.load(cells.row + top, cells.column, count);
    if (cells.out.is_float32() && !streamed)
      group.expect_output(cells.out.as<float>() + top * cells.row_stride);
    if (known == nullptr) {
      group.measure(own);
    } else if (work.op == RowOp::Softmax) {
      group.exponentiate(measures);
    }
    for (int64_t row = 0; row < count; ++row)
      group.write(row, measures[row], cells.out + (top + row) * cells.row_stride, streamed);
  }
  if (streamed) hwy::FlushStream();
}

Compiled<const RowLoops> compiled() {
  static constexpr RowLoops kLoops{measure_rows, write_rows};
  return {HWY_TARGET, &kLoops};
}

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

HWY_EXPORT(compiled);

const RowLoops& row_loops(Isa isa) { return *loop_for(isa, HWY_DISPATCH_TABLE(compiled)); }

}  // namespace tensorlaws::kernels::internal
#endif
