// A few rows times columns that are contiguous along k, as in a matrix-vector product. Vectorizing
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

/// The sums of a vector of columns, for each row of the left operand.
template <class D, int kRows>
struct Dots {
  hn::Vec<D> sums[kRows];

  HWY_INLINE Dots() {
    HWY_UNROLL(4)
    for (auto& sum : sums) sum = hn::Zero(D());
  }

  /// Adds the kTransposedTerms terms from `k` on, for the columns that begin at `right`.
  HWY_INLINE void add_terms(const Lines& left, const Lines& right, int64_t k) {
    // With one row, it takes fewer loads to multiply before the transposition.
    constexpr bool kMultiplies = kRows == 1;
    hn::Vec<D> terms[kTransposedTerms];
    load_transposed<kMultiplies>(D(), right.values + k, right.line_stride, terms, left.values + k);
    HWY_UNROLL(4)
    for (int at = 0; at < kTransposedTerms; ++at) {
      if constexpr (kMultiplies) {
        sums[0] = hn::Add(sums[0], terms[at]);
      } else {
        add_term(left, terms[at], k + at);
      }
    }
  }

  HWY_INLINE void add_term(const Lines& left, hn::Vec<D> right, int64_t k) {
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      const auto x = hn::Set(D(), float_at(left.values + row * left.line_stride + k));
      sums[row] = hn::Add(sums[row], hn::Mul(x, right));
    }
  }

  HWY_INLINE void store(float* out, int64_t row_stride) const {
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) hn::StoreU(sums[row], D(), out + row * row_stride);
  }
};

/// Two vectors hide the latency of the additions. The second begins at column `last`, and runs
/// `lag` terms behind.
template <class D, int kRows>
HWY_NOINLINE void accumulate_dots(const Lines left, const Lines first, int64_t terms, float* out,
                                  int64_t row_stride, int64_t last, int64_t lag) {
  const Lines second = first.from(last, 0);
  const int64_t whole = terms - terms % kTransposedTerms;
  Dots<D, kRows> one;
  Dots<D, kRows> other;
  int64_t k = 0;
  for (; k < lag; k += kTransposedTerms) one.add_terms(left, first, k);
  for (; k < whole; k += kTransposedTerms) {
    one.add_terms(left, first, k);
    other.add_terms(left, second, k - lag);
  }
  for (k -= lag; k < whole; k += kTransposedTerms) other.add_terms(left, second, k);
  for (; k < terms; ++k) {
    one.add_term(left, load_across(D(), first.values + k, first.line_stride), k);
    other.add_term(left, load_across(D(), second.values + k, second.line_stride), k);
  }
  one.store(out, row_stride);
  other.store(out + last, row_stride);
}

template <class D, int kRows>
void write_rows_of_dots(const Lines& left, const Lines& right, int64_t terms,
                        const Rectangle& cells) {
  constexpr Parts kPairs{2 * kLanes<D>, kLanes<D>};
  // Lines that are whole pages apart map to the same L1 cache set, which has only eight ways.
  const bool cache_conflicts = kLanes<D> == 8 && right.line_stride % tuning::kPageValues == 0;
  const int64_t lag = cache_conflicts && terms >= 8 * kCacheLine ? 4 * kCacheLine : 0;
  int64_t column = 0;
  if (terms * cells.columns >= tuning::kStreamedMatrix && cells.columns >= 4 * kPairs.most) {
    // A line is too short for the hardware's prefetcher. So each lane gets a run of consecutive
    // lines, which it reads as one stream. An odd number of them adds no cache conflict.
    const int64_t run = ((cells.columns - kLanes<D>) / kPairs.most - 1) | 1;
    for (int64_t line = 0; line < run; ++line) {
      float sums[kRows * kPairs.most];
      accumulate_dots<D, kRows>(left, {right.from(line, 0).values, run * right.line_stride, 1},
                                terms, sums, kPairs.most, kLanes<D>, lag);
      for (int64_t row = 0; row < kRows; ++row) {
        for (int64_t lane = 0; lane < kPairs.most; ++lane)
          cells.out[row * cells.row_stride + lane * run + line] = sums[row * kPairs.most + lane];
      }
    }
    column = run * kPairs.most;
  }
  for (int64_t width = 0; column < cells.columns; column += width) {
    width = kPairs.next(cells.columns - column);
    accumulate_dots<D, kRows>(left, right.from(column, 0), terms, cells.out + column,
                              cells.row_stride, width - kLanes<D>, lag);
  }
}

/// Both operands must have a term stride of 1. There must be at most kRows rows, and at least a
/// vector of columns.
template <class D, int kRows = tuning::kDotRows>
void write_dots(const Lines& left, const Lines& right, int64_t terms, const Rectangle& cells) {
  if constexpr (kLanes<D> > 8) {
    write_dots<Narrower<D>>(left, right, terms, cells);
  } else {
    if constexpr (kRows > 1) {
      if (cells.rows < kRows) return write_dots<D, kRows - 1>(left, right, terms, cells);
    }
    write_rows_of_dots<D, kRows>(left, right, terms, cells);
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
