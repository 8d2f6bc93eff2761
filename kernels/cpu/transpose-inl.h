// Turns lines whose terms lie side by side into vectors that hold one term of many lines.
#if defined(TENSORLAWS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_TRANSPOSE_INL_H
#undef TENSORLAWS_TRANSPOSE_INL_H
#else
#define TENSORLAWS_TRANSPOSE_INL_H
#endif

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// The terms that one transposition gives.
inline constexpr int64_t kTurnedTerms = 4;

/// Four words of every fourth line. Joining loads is cheaper than shuffling across 128 bits.
template <class D>
HWY_INLINE hn::Vec<D> load_quads(D d, const float* words, int64_t line_step) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanes<D> > 4) {
    const hn::Half<D> half;
    return hn::Combine(d, load_quads(half, words + kLanes<D> / 2 * line_step, line_step),
                       load_quads(half, words, line_step));
  }
#endif
  return hn::LoadU(d, words);
}

/// Sets lane i of `terms[k]` to `words[i * line_step + k]`, times `factors[k]` if it is `kScaled`.
template <bool kScaled = false, class D>
HWY_INLINE void load_turned(D d, const float* words, [[maybe_unused]] int64_t line_step,
                            hn::Vec<D> (&terms)[kTurnedTerms], const float* factors = nullptr) {
  if constexpr (kLanes<D> == 1) {
    for (int k = 0; k < kTurnedTerms; ++k)
      terms[k] = hn::Set(d, kScaled ? factors[k] * words[k] : words[k]);
  } else {
#if HWY_TARGET != HWY_SCALAR
    hn::Vec<D> quads[4];
    HWY_UNROLL(4)
    for (int line = 0; line < 4; ++line) {
      quads[line] = load_quads(d, words + line * line_step, line_step);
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

/// The same for lines of two or three terms that follow each other.
template <class D, int kTerms>
HWY_INLINE void load_interleaved(D d, const float* words, hn::Vec<D> (&terms)[kTerms]) {
  if constexpr (kLanes<D> == 1) {
    for (int k = 0; k < kTerms; ++k) terms[k] = hn::LoadU(d, words + k);
  } else if constexpr (kTerms == 2) {
    hn::LoadInterleaved2(d, words, terms[0], terms[1]);
  } else {
    hn::LoadInterleaved3(d, words, terms[0], terms[1], terms[2]);
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Sets `to[k * 6 + line]` for four terms of six lines, moving the words of two lines as one.
HWY_INLINE void turn_six(const float* words, int64_t line_step, float* HWY_RESTRICT to) {
  const hn::Full128<float> d;
  const hn::Full128<double> pairs;
  hn::Vec<decltype(pairs)> twos[2][3];
  HWY_UNROLL(3)
  for (int at = 0; at < 3; ++at) {
    const auto even = hn::LoadU(d, words + 2 * at * line_step);
    const auto odd = hn::LoadU(d, words + (2 * at + 1) * line_step);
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

/// One term, for those that are left over.
template <class D>
HWY_INLINE hn::Vec<D> load_across(D d, const float* words, int64_t line_step) {
  HWY_ALIGN float lanes[kLanes<D>];
  for (int lane = 0; lane < kLanes<D>; ++lane) lanes[lane] = words[lane * line_step];
  return hn::Load(d, lanes);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
