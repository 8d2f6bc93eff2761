// The steps of a softmax, which attention takes too.
#if defined(TENSORLAWS_FUSED_SOFTMAX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUSED_SOFTMAX_INL_H
#undef TENSORLAWS_FUSED_SOFTMAX_INL_H
#else
#define TENSORLAWS_FUSED_SOFTMAX_INL_H
#endif

#include "cpu/functions/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Max treats NaNs and zeros differently on each target, but that changes no result:
/// a NaN makes the sum of the exponentials NaN, and exp(-0.0) is exp(+0.0).
template <class D = Widest>
HWY_INLINE float greatest_of(const float* values, int64_t count) {
  const D d;
  if constexpr (kLanes<D> > 1) {
    if (count < kLanes<D>) return greatest_of<Narrower<D>>(values, count);
  }
  auto one = hn::LoadU(d, values);
  auto other = hn::LoadU(d, values + count - kLanes<D>);
  int64_t at = kLanes<D>;
  for (; at + 2 * kLanes<D> <= count; at += 2 * kLanes<D>) {
    one = hn::Max(one, hn::LoadU(d, values + at));
    other = hn::Max(other, hn::LoadU(d, values + at + kLanes<D>));
  }
  if (at + kLanes<D> < count) one = hn::Max(one, hn::LoadU(d, values + at));
  return hn::GetLane(hn::MaxOfLanes(d, hn::Max(one, other)));
}

/// Hidden logits are common, so they need no second attempt.
HWY_INLINE Attempt<Widest> attempt_term(Floats shifted) {
  const auto [value, decided] = attempt(NonPositiveExp(), shifted);
  const auto vanishes = hn::Lt(shifted, splat(-104));
  return {hn::IfThenZeroElse(vanishes, value), hn::Or(decided, vanishes)};
}

/// The formula of a softmax's terms.
struct ShiftedExp {
  float shift;

  HWY_INLINE Floats operator()(Quickly& way, Floats x) const {
    return way.accept(attempt_term(hn::Sub(x, splat(shift))));
  }
  HWY_INLINE Floats operator()(Surely& way, Floats x) const {
    return way(DoubleExp(), hn::Sub(x, splat(shift)));
  }
};

/// Divides terms by their sum. With FMA that is several times faster than the instruction.
class Normalizer {
 public:
  HWY_INLINE explicit Normalizer(Floats total)
      : total_(total), inverse_(hn::Div(splat(1), total)) {}

  /// The first correction makes the quotient faithful, and by Markstein's theorem the second then
  /// rounds it correctly, unless a remainder underflows.
  HWY_INLINE Floats share(Floats term) const {
    const auto is_tiny = hn::And(hn::Lt(term, splat(0x1p-64F)), hn::Gt(term, splat(0)));
    if (!HWY_NATIVE_FMA || HWY_UNLIKELY(!hn::AllFalse(Widest(), is_tiny)))
      return hn::Div(term, total_);
    Floats quotient = hn::Mul(term, inverse_);
    quotient = hn::MulAdd(hn::NegMulAdd(quotient, total_, term), inverse_, quotient);
    return hn::MulAdd(hn::NegMulAdd(quotient, total_, term), inverse_, quotient);
  }

 private:
  Floats total_;
  Floats inverse_;
};

/// A row's shares, for `write_line`.
struct Shares {
  const float* terms;
  float total;
  Normalizer normalizer;

  HWY_INLINE Shares(const float* terms, float total)
      : terms(terms), total(total), normalizer(splat(total)) {}

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    if constexpr (kLanes<D> == kLanes<Widest>) {
      return normalizer.share(hn::LoadU(d, terms + position));
    } else {
      return hn::Div(hn::LoadU(d, terms + position), hn::Set(d, total));
    }
  }
};

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
