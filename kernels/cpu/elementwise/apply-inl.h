// The formula of each elementwise operation, on vectors of floats.
#if defined(TENSORLAWS_ELEMENTWISE_APPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_ELEMENTWISE_APPLY_INL_H
#undef TENSORLAWS_ELEMENTWISE_APPLY_INL_H
#else
#define TENSORLAWS_ELEMENTWISE_APPLY_INL_H
#endif

#include "cpu/functions/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// Uses compare and select instead of Max, whose handling of NaNs and zeros differs by target.
template <Elementwise kOperation, class D>
HWY_INLINE hn::Vec<D> apply(D d, const Scalars& scalars, hn::Vec<D> left, hn::Vec<D> right) {
  using enum Elementwise;
  const auto zero = hn::Zero(d);
  const auto one = hn::Set(d, 1.0F);
  if constexpr (kOperation == Add) return hn::Add(left, right);
  if constexpr (kOperation == Sub) return hn::Sub(left, right);
  if constexpr (kOperation == Mul) return hn::Mul(left, right);
  if constexpr (kOperation == Divide) return hn::Div(left, right);
  if constexpr (kOperation == KeepLeft) return left;
  if constexpr (kOperation == NegateLeft) return hn::Neg(left);
  if constexpr (kOperation == ReluLeft) return hn::IfThenZeroElse(hn::Lt(left, zero), left);
  if constexpr (kOperation == ReluBackward) return hn::IfThenZeroElse(hn::Le(left, zero), right);
  if constexpr (kOperation == ExpLeft) return rounded<DoubleExp>(d, left);
  if constexpr (kOperation == LogLeft) return rounded<DoubleLog>(d, left);
  if constexpr (kOperation == Matches) {
    const hn::RebindToUnsigned<D> bits;
    const auto same = hn::Eq(hn::BitCast(bits, left), hn::BitCast(bits, right));
    return hn::IfThenElseZero(hn::RebindMask(d, same), one);
  }
  if constexpr (kOperation == PickNegated) {
    return hn::IfThenElseZero(hn::Eq(right, one), hn::Neg(left));
  }
  if constexpr (kOperation == MseGrad) {
    return hn::Mul(hn::Mul(hn::Set(d, scalars.scale), right), left);
  }
  if constexpr (kOperation == OneHotGrad) {
    const auto share = hn::Div(left, hn::Set(d, scalars.count));
    return hn::IfThenElseZero(hn::Eq(right, one), hn::Neg(share));
  }
  if constexpr (kOperation == SoftmaxGrad) {
    const auto target = hn::Neg(hn::Div(left, hn::Set(d, scalars.count)));
    const auto sum = scalars.single ? target : hn::Add(target, zero);
    return hn::Neg(hn::Mul(rounded<DoubleExp>(d, right), sum));
  }
  if constexpr (kOperation == Descend) {
    return hn::Sub(left, hn::Mul(hn::Set(d, scalars.lr), right));
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
