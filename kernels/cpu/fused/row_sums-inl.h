// Sums along rows. Each is a chain of additions in the row's order, so several rows are
// transposed in registers and each gets a lane.
#if defined(TENSORLAWS_FUSED_ROW_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUSED_ROW_SUMS_INL_H
#undef TENSORLAWS_FUSED_ROW_SUMS_INL_H
#else
#define TENSORLAWS_FUSED_ROW_SUMS_INL_H
#endif

#include "cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Rows of floats that lie `stride` apart.
struct Rows {
  const float* values;
  int64_t stride;
  int64_t count;
  int64_t columns;

  const float* operator[](int64_t row) const { return values + row * stride; }
};

enum class Terms : std::uint8_t { Values, Squares, CentredSquares };

template <Terms kTerms, class V>
HWY_INLINE V term_of(V value, V centre) {
  if constexpr (kTerms == Terms::CentredSquares) value = hn::Sub(value, centre);
  return kTerms == Terms::Values ? value : hn::Mul(value, value);
}

/// Only CentredSquares reads `centres`.
template <Terms kTerms, class D = Widest>
void sum_rows(const Rows rows, const float* centres, float* HWY_RESTRICT sums) {
  const D d;
  if constexpr (kLanes<D> > 1) {
    // Rows that are whole pages apart map to one L1 cache set, which has too few ways for 16.
    if (rows.count < kLanes<D> || (kLanes<D> > 8 && rows.stride % tuning::kPageValues == 0))
      return sum_rows<kTerms, Narrower<D>>(rows, centres, sums);
  }
  for (int64_t next = 0; next < rows.count; next += kLanes<D>) {
    const int64_t top = std::min(next, rows.count - kLanes<D>);
    const float* const values = rows[top];
    const auto centre = kTerms == Terms::CentredSquares ? hn::LoadU(d, centres + top) : hn::Zero(d);
    auto sum = hn::Zero(d);
    int64_t at = 0;
    for (; at + kTransposedTerms <= rows.columns; at += kTransposedTerms) {
      hn::Vec<D> terms[kTransposedTerms];
      load_transposed(d, values + at, rows.stride, terms);
      HWY_UNROLL(4)
      for (const auto& value : terms) sum = hn::Add(sum, term_of<kTerms>(value, centre));
    }
    for (; at < rows.columns; ++at)
      sum = hn::Add(sum, term_of<kTerms>(load_across(d, values + at, rows.stride), centre));
    hn::StoreU(sum, d, sums + top);
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
