// The reductions. Each lane holds one output cell, since vectorizing along a sum would reorder it.
#include "cpu/kernel.h"
#include "cpu/dispatch.h"
#include "cpu/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sum/kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/half_lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// Adds rows to a strip of sums, whose last vector begins at column `last`.
template <class D, int kVectors, class T>
HWY_INLINE void add_strip(const T* values, const Loop rows, bool first, float* out, int64_t last) {
  const D d;
  const auto column = [last](int v) { return v + 1 == kVectors ? last : v * kLanes<D>; };
  hn::Vec<D> sums[kVectors];
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v) sums[v] = first ? hn::Zero(d) : hn::LoadU(d, out + column(v));
  for (int64_t row = 0; row < rows.size; ++row) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      sums[v] = hn::Add(sums[v], load(d, values + row * rows.stride + column(v)));
    }
  }
  HWY_UNROLL(4)
  for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], d, out + column(v));
}

template <class D, class T>
HWY_INLINE void add_rows(const T* values, const Loop rows, bool first, float* out,
                         int64_t columns) {
  constexpr Parts kStrips{4 * kLanes<D>, kLanes<D>};
  for (int64_t at = 0, width = 0; at < columns; at += width) {
    width = kStrips.next(columns - at);
    const int64_t last = width - kLanes<D>;
    const int64_t vectors = ceil_div(width, kLanes<D>);
    if (vectors == 1) {
      add_strip<D, 1>(values + at, rows, first, out + at, last);
    } else if (vectors == 2) {
      add_strip<D, 2>(values + at, rows, first, out + at, last);
    } else if constexpr (kLanes<D> == kLanes<Widest> || kLanes<D> == 1) {
      // Other vectors are taken only if two of them cover the row.
      if (vectors == 3) {
        add_strip<D, 3>(values + at, rows, first, out + at, last);
      } else {
        add_strip<D, 4>(values + at, rows, first, out + at, last);
      }
    }
  }
}

/// For a contiguous kept axis: adds whole rows, reading the source in memory order.
template <class T, class D = Widest>
void sum_rows(const SumWork& work, const Rectangle cells) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return sum_rows<T, Narrower<D>>(work, cells);
  }
  const auto [inner, outer] = work.summed;
  const int64_t group =
      std::max(tuning::kStreamedTerms, tuning::kNearValues / std::max<int64_t>(inner.stride, 1));
  constexpr Parts kBlocks{tuning::kStreamedColumns, kLanes<D>};
  for (int64_t row = 0; row < cells.rows; ++row) {
    for (int64_t at = 0, width = 0; at < cells.columns; at += width) {
      width = kBlocks.next(cells.columns - at);
      const T* values =
          work.source.as<T>() + (cells.row + row) * work.kept[1].stride + cells.column + at;
      for (int64_t i = 0; i < outer.size; ++i) {
        for (int64_t k = 0; k < inner.size; k += group) {
          add_rows<D>(values + i * outer.stride + k * inner.stride,
                      {std::min(group, inner.size - k), inner.stride}, i + k == 0,
                      cells.out + row * cells.row_stride + at, width);
        }
      }
    }
  }
}

template <class V, int kTerms>
HWY_INLINE void add_from(int first, const V (&terms)[kTerms], V& sum) {
  HWY_UNROLL(4)
  for (int k = 0; k < kTerms; ++k) {
    if (k >= first) sum = hn::Add(sum, terms[k]);
  }
}

/// Adds one line of `terms` contiguous values to each lane. A vector's lines are adjacent, and each
/// vector starts `apart` floats after the one before.
template <int kShort, class D, int kVectors>
HWY_INLINE void add_lines(D d, const float* values, int64_t terms, int64_t apart,
                          hn::Vec<D> (&sums)[kVectors]) {
  const auto add = [&](int64_t k, int first) HWY_ATTR {
    HWY_UNROLL(2)
    for (int v = 0; v < kVectors; ++v) {
      hn::Vec<D> transposed[kShort > 0 ? kShort : kTransposedTerms];
      if constexpr (kShort > 0) {
        load_interleaved(d, values + v * apart, transposed);
      } else {
        load_transposed(d, values + v * apart + k, terms, transposed);
      }
      add_from(first, transposed, sums[v]);
    }
  };
  if constexpr (kShort > 0) return add(0, 0);
  int64_t k = 0;
  for (; k + kTransposedTerms <= terms; k += kTransposedTerms) add(k, 0);
  // The last load overlaps the one before, so skip the terms that are already in the sum.
  if (k < terms) add(terms - kTransposedTerms, static_cast<int>(k + kTransposedTerms - terms));
}

/// The last vector begins at cell `last`. The sums start from `before`, or from +0.0 if it is null.
template <int kShort, class D, int kVectors>
HWY_INLINE void accumulate_lines(const float* values, int64_t terms, const Loop outer,
                                 const float* before, float* out, int64_t last) {
  const D d;
  hn::Vec<D> sums[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    sums[v] = before != nullptr ? hn::LoadU(d, before + v * last) : hn::Zero(d);
  }
  for (int64_t i = 0; i < outer.size; ++i) {
    add_lines<kShort>(d, values + i * outer.stride, terms, last * terms, sums);
  }
  for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], d, out + v * last);
}

/// For a contiguous summed axis. `kShort` is its size if that is 2 or 3, and otherwise 0. One
/// row of cells may resume from the sums in `before`.
template <int kShort, class D = hn::CappedTag<float, 8>>
void sum_lines(const SumWork& work, const Rectangle cells, const float* before) {
  if constexpr (kLanes<D> > 1) {
    if (cells.columns < kLanes<D>) return sum_lines<kShort, Narrower<D>>(work, cells, before);
  }
  const auto resumed = [before](int64_t at) { return before != nullptr ? before + at : nullptr; };
  const int64_t terms = work.summed[0].size;
  // Two vectors hide the latency of the additions. But lines that are whole pages apart map to the
  // same L1 cache set, which has only eight ways.
  const bool cache_conflicts = kLanes<D> == 8 && terms % tuning::kPageValues == 0;
  for (int64_t row = 0; row < cells.rows; ++row) {
    const float* values =
        work.source.as<float>() + (cells.row + row) * work.kept[1].stride + cells.column * terms;
    float* out = cells.out + row * cells.row_stride;
    for (int64_t at = 0; at < cells.columns;) {
      const int64_t last = std::min(kLanes<D>, cells.columns - at - kLanes<D>);
      if (last > 0 && !cache_conflicts) {
        accumulate_lines<kShort, D, 2>(values + at * terms, terms, work.summed[1], resumed(at),
                                       out + at, last);
        at += last + kLanes<D>;
      } else {
        at += std::min<int64_t>(last, 0);
        accumulate_lines<kShort, D, 1>(values + at * terms, terms, work.summed[1], resumed(at),
                                       out + at, 0);
        at += kLanes<D>;
      }
    }
  }
}

auto* sum_lines_for(int64_t terms) {
  return terms == 2 ? sum_lines<2> : terms == 3 ? sum_lines<3> : sum_lines<0>;
}

void sum_float_lines(const SumWork& work, const Rectangle cells) {
  sum_lines_for(work.summed[0].size)(work, cells, nullptr);
}

/// The source of the first cell in one row of a rectangle, for a contiguous summed axis.
InputPointer lines_of(const SumWork& work, const Rectangle& cells, int64_t row) {
  return work.source +
         ((cells.row + row) * work.kept[1].stride + cells.column * work.summed[0].size);
}

void sum_long_half_lines(const SumWork& work, const Rectangle cells) {
  const int64_t terms = work.summed[0].size;
  for (int64_t row = 0; row < cells.rows; ++row) {
    sum_half_lines<false>(
        {lines_of(work, cells, row), {cells.columns, terms}, terms, work.summed[1]},
        cells.out + row * cells.row_stride);
  }
}

/// Lines that are too short to transpose are widened a block at a time, and summed as floats.
void sum_short_half_lines(const SumWork& work, const Rectangle cells) {
  HWY_ALIGN float widened[tuning::kWidenedValues];
  HWY_ALIGN float before[tuning::kWidenedValues / 2];
  const auto [inner, outer] = work.summed;
  const int64_t most = tuning::kWidenedValues / inner.size;
  for (int64_t row = 0; row < cells.rows; ++row) {
    for (int64_t at = 0; at < cells.columns; at += most) {
      const Rectangle part = cells.part(row, at, 1, std::min(most, cells.columns - at));
      const int64_t width = part.columns * inner.size;
      const int64_t group = tuning::kWidenedValues / width;
      for (int64_t i = 0; i < outer.size; i += group) {
        const int64_t count = std::min(group, outer.size - i);
        convert(widening(lines_of(work, part, 0) + i * outer.stride, widened, width, count,
                         outer.stride));
        // The sums cannot resume in place, since their vectors overlap.
        if (i > 0) std::copy_n(part.out, part.columns, before);
        sum_lines_for(inner.size)({.source = {widened}, .summed = {inner, Loop{count, width}}},
                                  {0, 0, 1, part.columns, 0, part.out}, i > 0 ? before : nullptr);
      }
    }
  }
}

auto* sum_for(const SumWork& work) {
  const Type type = work.source.type;
  if (work.summed[0].stride != 1) {
    if (type == Type::Float32) return sum_rows<float>;
    return type == Type::Float16 ? sum_rows<Float16> : sum_rows<BFloat16>;
  }
  if (type == Type::Float32) return sum_float_lines;
  return work.summed[0].size < kTransposedHalves ? sum_short_half_lines : sum_long_half_lines;
}

void write(const SumWork& work, const Range& range) {
  auto* const sum = sum_for(work);
  for_each_rectangle(range, work.kept[0].size, {},
                     [&](const Rectangle& cells) { sum(work, cells); });
}

Compiled<decltype(write)> compiled() { return {HWY_TARGET, write}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {
namespace {

HWY_EXPORT(compiled);

class SumKernel : public Kernel {
 public:
  explicit SumKernel(const SumWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    if (terms() == 0) return clear(range);
    auto* const sum = loop_for(isa, HWY_DISPATCH_TABLE(compiled));
    if (range.out.is_float32()) return sum(work_, as<float>(range));
    write_converted(Type::Float32, isa, range, tuning::kCachedCells, false,
                    [&](const TypedRange& staged) { sum(work_, as<float>(staged)); });
  }

  double cycles() const override {
    return static_cast<double>(work_.kept[0].size * work_.kept[1].size * (terms() + 1)) / 4;
  }

  Work work() const override { return work_; }

 private:
  int64_t terms() const { return work_.summed[0].size * work_.summed[1].size; }

  SumWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const SumWork& work) {
  return std::make_shared<SumKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
