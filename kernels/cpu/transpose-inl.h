// In-register transposition: loads contiguous lines into vectors that each hold one position (one
// term) of many lines.
#if defined(TENSORLAWS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_TRANSPOSE_INL_H
#undef TENSORLAWS_TRANSPOSE_INL_H
#else
#define TENSORLAWS_TRANSPOSE_INL_H
#endif

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// How many terms of each line one transposition loads.
inline constexpr int64_t kTransposedTerms = 4;

/// Loads four values from every fourth line. Combining loads beats shuffling across 128-bit lanes.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const float* values, int64_t line_stride) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes<D> > 4) {
    const hn::Half<D> half;
    return hn::Combine(d, load_quads(half, values + kLanes<D> / 2 * line_stride, line_stride),
                       load_quads(half, values, line_stride));
  }
#endif
  return hn::LoadU(d, values);
}

/// Sets lane i of `terms[k]` to `values[i * line_stride + k]`, times `factors[k]` if it is
/// `kScaled`.
template <bool kScaled = false, class D>
HWY_INLINE void load_transposed(D d, const float* values, [[maybe_unused]] int64_t line_stride,
                                hn::Vec<D> (&terms)[kTransposedTerms],
                                const float* factors = nullptr) {
  if constexpr (kLanes<D> == 1) {
    for (int k = 0; k < kTransposedTerms; ++k)
      terms[k] = hn::Set(d, kScaled ? factors[k] * values[k] : values[k]);
  } else {
#if HWY_TARGET != HWY_SCALAR
    hn::Vec<D> quads[4];
    HWY_UNROLL(4)
    for (int line = 0; line < 4; ++line) {
      quads[line] = load_quads(d, values + line * line_stride, line_stride);
      // Before the transposition, one vector has all four factors.
      if constexpr (kScaled) quads[line] = hn::Mul(load_quads(d, factors, 0), quads[line]);
    }
    const auto& [a, b, c, e] = quads;
    const hn::Repartition<double, D> pairs;
    const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(d, a, b));
    const auto ce_low = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
    const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(d, a, b));
    const auto ce_high = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
    terms[0] = hn::BitCast(d, hn::InterleaveLower(pairs, ab_low, ce_low));
    terms[1] = hn::BitCast(d, hn::InterleaveUpper(pairs, ab_low, ce_low));
    terms[2] = hn::BitCast(d, hn::InterleaveLower(pairs, ab_high, ce_high));
    terms[3] = hn::BitCast(d, hn::InterleaveUpper(pairs, ab_high, ce_high));
#endif
  }
}

/// The same for adjacent lines of two or three terms.
template <class D, int kTerms>
HWY_INLINE void load_interleaved(D d, const float* values, hn::Vec<D> (&terms)[kTerms]) {
  if constexpr (kLanes<D> == 1) {
    for (int k = 0; k < kTerms; ++k) terms[k] = hn::LoadU(d, values + k);
  } else if constexpr (kTerms == 2) {
    hn::LoadInterleaved2(d, values, terms[0], terms[1]);
  } else {
    hn::LoadInterleaved3(d, values, terms[0], terms[1], terms[2]);
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Sets `to[k * 6 + line]` for four terms of six lines, shuffling pairs of floats as doubles.
HWY_INLINE void transpose_six(const float* values, int64_t line_stride, float* HWY_RESTRICT to) {
  const hn::Full128<float> d;
  const hn::Full128<double> pairs;
  hn::Vec<decltype(pairs)> twos[2][3];
  HWY_UNROLL(3)
  for (int at = 0; at < 3; ++at) {
    const auto even = hn::LoadU(d, values + 2 * at * line_stride);
    const auto odd = hn::LoadU(d, values + (2 * at + 1) * line_stride);
    twos[0][at] = hn::BitCast(pairs, hn::InterleaveLower(d, even, odd));
    twos[1][at] = hn::BitCast(pairs, hn::InterleaveUpper(d, even, odd));
  }
  HWY_UNROLL(2)
  for (const auto& [first, second, third] : twos) {
    hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, first, second)), d, to);
    hn::StoreU(hn::BitCast(d, hn::ConcatUpperLower(pairs, first, third)), d, to + 4);
    hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, second, third)), d, to + 8);
    to += 12;
  }
}
#endif

/// Loads one term of each line, for the remainder after whole transpositions.
template <class D>
HWY_INLINE hn::Vec<D> load_across(D d, const float* values, int64_t line_stride) {
  HWY_ALIGN float lanes[kLanes<D>];
  for (int lane = 0; lane < kLanes<D>; ++lane) lanes[lane] = values[lane * line_stride];
  return hn::Load(d, lanes);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
