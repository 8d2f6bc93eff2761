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

/// Adds the kTransposedTerms terms from `k` on, for the columns that begin at `right`.
template <class D>
HWY_INLINE hn::Vec<D> add_terms(D d, hn::Vec<D> sums, const float* left, const Lines& right,
                                int64_t k) {
  hn::Vec<D> products[kTransposedTerms];
  load_transposed<true>(d, right.values + k, right.line_stride, products, left + k);
  HWY_UNROLL(4)
  for (const auto& product : products) sums = hn::Add(sums, product);
  return sums;
}

/// Two vectors hide the latency of the additions. The second begins at column `last`, and runs
/// `lag` terms behind.
template <class D>
HWY_NOINLINE void accumulate_dots(const float* left, const Lines first, int64_t terms, float* out,
                                  int64_t last, int64_t lag) {
  const D d;
  const Lines second = first.from(last, 0);
  const int64_t whole = terms - terms % kTransposedTerms;
  auto one = hn::Zero(d);
  auto other = hn::Zero(d);
  int64_t k = 0;
  for (; k < lag; k += kTransposedTerms) one = add_terms(d, one, left, first, k);
  for (; k < whole; k += kTransposedTerms) {
    one = add_terms(d, one, left, first, k);
    other = add_terms(d, other, left, second, k - lag);
  }
  for (k -= lag; k < whole; k += kTransposedTerms) other = add_terms(d, other, left, second, k);
  for (; k < terms; ++k) {
    const auto x = hn::Set(d, float_at(left + k));
    one = hn::Add(one, hn::Mul(x, load_across(d, first.values + k, first.line_stride)));
    other = hn::Add(other, hn::Mul(x, load_across(d, second.values + k, second.line_stride)));
  }
  hn::StoreU(one, d, out);
  hn::StoreU(other, d, out + last);
}

/// Both operands must have a term stride of 1, and there must be at least a vector of columns.
template <class D>
void write_dots(const Lines& left, const Lines& right, int64_t terms, const Rectangle& row) {
  if constexpr (kLanes<D> > 8) return write_dots<Narrower<D>>(left, right, terms, row);
  constexpr Parts kPairs{2 * kLanes<D>, kLanes<D>};
  // Lines that are whole pages apart map to the same L1 cache set, which has only eight ways.
  const bool cache_conflicts = kLanes<D> == 8 && right.line_stride % tuning::kPageValues == 0;
  const int64_t lag = cache_conflicts && terms >= 8 * kCacheLine ? 4 * kCacheLine : 0;
  int64_t column = 0;
  if (terms * row.columns >= tuning::kStreamedMatrix && row.columns >= 4 * kPairs.most) {
    // A line is too short for the hardware's prefetcher. So each lane gets a run of consecutive
    // lines, which it reads as one stream. An odd number of them adds no cache conflict.
    const int64_t run = ((row.columns - kLanes<D>) / kPairs.most - 1) | 1;
    for (int64_t line = 0; line < run; ++line) {
      float sums[kPairs.most];
      accumulate_dots<D>(left.values, {right.from(line, 0).values, run * right.line_stride, 1},
                         terms, sums, kLanes<D>, lag);
      for (int64_t lane = 0; lane < kPairs.most; ++lane) row.out[lane * run + line] = sums[lane];
    }
    column = run * kPairs.most;
  }
  for (int64_t width = 0; column < row.columns; column += width) {
    width = kPairs.next(row.columns - column);
    accumulate_dots<D>(left.values, right.from(column, 0), terms, row.out + column,
                       width - kLanes<D>, lag);
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
