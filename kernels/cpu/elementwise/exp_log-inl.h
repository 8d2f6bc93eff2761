// The specification's exp and log: the C library's double functions, rounded to float.
//
// Highway's double functions are within a few ulp of those. So both round to the same float unless
// the result is close to a rounding boundary, and only then is the C library called.
#if defined(TENSORLAWS_ELEMENTWISE_EXP_LOG_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_ELEMENTWISE_EXP_LOG_INL_H
#undef TENSORLAWS_ELEMENTWISE_EXP_LOG_INL_H
#else
#define TENSORLAWS_ELEMENTWISE_EXP_LOG_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

struct DoubleExp {
  /// Inputs outside this range go to the C library. Above it, the result soon overflows a float.
  static constexpr float kLeast = -INFINITY;
  static constexpr float kMost = 88;

  static double exactly(double x) { return std::exp(x); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    // exp(-200) also rounds to +0.0, and -200 is within the range that Highway supports.
    const auto floor = hn::Set(d, -200.0);
    return hn::Exp(d, hn::IfThenElse(hn::Lt(x, floor), floor, x));
  }
};

struct DoubleLog {
  static constexpr float kLeast = 0x1p-149F;
  static constexpr float kMost = 0x1.fffffep127F;

  static double exactly(double x) { return std::log(x); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    return hn::Log(d, x);
  }
};

template <class Function, class D>
HWY_NOINLINE hn::Vec<D> rounded(D d, hn::Vec<D> x) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if constexpr (kLanes<D> > 1) {
    // At least 128 ulp of a double.
    constexpr double kMargin = 0x1p-45;
    const hn::Half<D> half;
    const hn::Repartition<double, D> wide;
    const auto inside =
        hn::And(hn::Ge(x, hn::Set(d, Function::kLeast)), hn::Le(x, hn::Set(d, Function::kMost)));
    const auto safe = hn::IfThenElse(inside, x, hn::Set(d, 1.0F));
    const auto low = Function::nearly(wide, hn::PromoteTo(wide, hn::LowerHalf(half, safe)));
    const auto high = Function::nearly(wide, hn::PromoteTo(wide, hn::UpperHalf(half, safe)));
    const auto less = hn::Set(wide, 1 - kMargin);
    const auto more = hn::Set(wide, 1 + kMargin);
    const auto result = hn::Combine(d, hn::DemoteTo(half, hn::Mul(high, less)),
                                    hn::DemoteTo(half, hn::Mul(low, less)));
    const auto other = hn::Combine(d, hn::DemoteTo(half, hn::Mul(high, more)),
                                   hn::DemoteTo(half, hn::Mul(low, more)));
    if (hn::AllTrue(d, hn::And(inside, hn::Eq(result, other)))) return result;
  }
#endif
  HWY_ALIGN float values[kLanes<D>];
  hn::Store(x, d, values);
  for (float& value : values) value = static_cast<float>(Function::exactly(value));
  return hn::Load(d, values);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
