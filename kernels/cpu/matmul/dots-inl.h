// One row times columns that are contiguous along k, as in a matrix-vector product. Vectorizing
// along k would reorder the sum, so the columns are transposed in registers and each gets a lane.
#if defined(TENSORLAWS_MATMUL_DOTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_MATMUL_DOTS_INL_H
#undef TENSORLAWS_MATMUL_DOTS_INL_H
#else
#define TENSORLAWS_MATMUL_DOTS_INL_H
#endif

#include "cpu/matmul/blocks.h"
#include "cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// The last vector begins at column `last`. Two vectors hide the latency of the additions.
template <class D, int kVectors>
HWY_INLINE void accumulate_dots(const Lines left, const Lines right, int64_t terms, float* out,
                                int64_t last) {
  const D d;
  hn::Vec<D> sums[kVectors];
  for (int v = 0; v < kVectors; ++v) sums[v] = hn::Zero(d);
  int64_t k = 0;
  for (; k + kTransposedTerms <= terms; k += kTransposedTerms) {
    HWY_UNROLL(2)
    for (int v = 0; v < kVectors; ++v) {
      hn::Vec<D> y[kTransposedTerms];
      load_transposed<true>(d, right.from(v * last, 0).values + k, right.line_stride, y,
                            left.values + k);
      HWY_UNROLL(4)
      for (const auto& product : y) sums[v] = hn::Add(sums[v], product);
    }
  }
  for (int v = 0; v < kVectors; ++v) {
    for (int64_t at = k; at < terms; ++at) {
      const auto y = load_across(d, right.from(v * last, at).values, right.line_stride);
      sums[v] = hn::Add(sums[v], hn::Mul(hn::Set(d, left.values[at]), y));
    }
    hn::StoreU(sums[v], d, out + v * last);
  }
}

/// Both operands must have a term stride of 1, and there must be at least a vector of columns.
template <class D>
void write_dots(const Lines& left, const Lines& right, int64_t terms, const Rectangle& row) {
  if constexpr (kLanes<D> > 8) return write_dots<Narrower<D>>(left, right, terms, row);
  // Lines that are whole pages apart map to the same L1 cache set, which has only eight ways.
  const bool cache_conflicts = kLanes<D> == 8 && right.line_stride % tuning::kPageValues == 0;
  constexpr Parts kPairs{2 * kLanes<D>, kLanes<D>};
  for (int64_t column = 0, width = 0; column < row.columns; column += width) {
    width = kPairs.next(row.columns - column);
    const int64_t last = width - kLanes<D>;
    if (last > 0 && !cache_conflicts) {
      accumulate_dots<D, 2>(left, right.from(column, 0), terms, row.out + column, last);
      continue;
    }
    for (int64_t at = 0; at <= last; at += std::max<int64_t>(last, 1)) {
      accumulate_dots<D, 1>(left, right.from(column + at, 0), terms, row.out + column + at, 0);
    }
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
