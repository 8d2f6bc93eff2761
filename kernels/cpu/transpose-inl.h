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

/// The same for 16-bit values.
inline constexpr int64_t kTransposedHalves = 8;

/// Loads 128 bits from every fourth line, or every eighth of 16-bit values. Combining loads beats
/// shuffling across 128-bit lanes.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const hn::TFromD<D>* values, int64_t line_stride) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes<D> * sizeof(*values) > 16) {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, values + kLanes<D> / 2 * line_stride, line_stride),
                       load_blocks(half, values, line_stride));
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
      terms[k] =
          hn::Set(d, kScaled ? float_at(factors + k) * float_at(values + k) : float_at(values + k));
  } else {
#if HWY_TARGET != HWY_SCALAR
    hn::Vec<D> quads[4];
    HWY_UNROLL(4)
    for (int line = 0; line < 4; ++line) {
      quads[line] = load_blocks(d, values + line * line_stride, line_stride);
      // Before the transposition, one vector has all four factors.
      if constexpr (kScaled) quads[line] = hn::Mul(load_blocks(d, factors, 0), quads[line]);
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

#if HWY_TARGET != HWY_SCALAR
/// Interleaves the lanes of vector i with those of vector i + 4, into vectors 2i and 2i + 1.
template <class D>
HWY_INLINE void interleave_eight(D d, const hn::Vec<D> (&from)[8], hn::Vec<D> (&to)[8]) {
  HWY_UNROLL(4)
  for (int at = 0; at < 4; ++at) {
    to[2 * at] = hn::InterleaveLower(d, from[at], from[at + 4]);
    to[2 * at + 1] = hn::InterleaveUpper(d, from[at], from[at + 4]);
  }
}

/// Transposes the 8 by 8 values of 16 bits in each 128 bits of the vectors.
template <class D>
HWY_INLINE void transpose_eight(D d, const hn::Vec<D> (&lines)[8], hn::Vec<D> (&terms)[8]) {
  hn::Vec<D> between[8];
  interleave_eight(d, lines, terms);
  interleave_eight(d, terms, between);
  interleave_eight(d, between, terms);
}
#endif

/// `load_transposed` for 16-bit values, with one lane or at least eight.
template <class D>
HWY_INLINE void load_transposed(D d, const std::uint16_t* values,
                                [[maybe_unused]] int64_t line_stride,
                                hn::Vec<D> (&terms)[kTransposedHalves]) {
  if constexpr (kLanes<D> == 1) {
    for (int k = 0; k < kTransposedHalves; ++k) terms[k] = hn::Set(d, values[k]);
  } else {
#if HWY_TARGET != HWY_SCALAR
    hn::Vec<D> lines[8];
    HWY_UNROLL(8)
    for (int at = 0; at < 8; ++at)
      lines[at] = load_blocks(d, values + at * line_stride, line_stride);
    transpose_eight(d, lines, terms);
#endif
  }
}

/// The same for adjacent lines of two or three terms.
template <class D, int kTerms>
HWY_INLINE void load_interleaved(D d, const hn::TFromD<D>* values, hn::Vec<D> (&terms)[kTerms]) {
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
  for (int lane = 0; lane < kLanes<D>; ++lane) lanes[lane] = float_at(values + lane * line_stride);
  return hn::Load(d, lanes);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
