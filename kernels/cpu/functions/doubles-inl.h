// A function's specified value is that of the C library in double, rounded to float.
//
// Each function here has a vector version, `nearly`, whose relative error is below `kMargin`. So
// both round to the same float unless the result is close to a rounding boundary, and only then is
// the C library called. It does not matter whether MulAdd fuses.
#if defined(TENSORLAWS_FUNCTIONS_DOUBLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_DOUBLES_INL_H
#undef TENSORLAWS_FUNCTIONS_DOUBLES_INL_H
#else
#define TENSORLAWS_FUNCTIONS_DOUBLES_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <array>
#include <cmath>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

struct DoubleExp {
  /// Inputs outside this range go to the C library. Above it, the result soon overflows a float.
  static constexpr float kLeast = -INFINITY;
  static constexpr float kMost = 88;
  /// Highway's functions are within a few ulp, and this is at least 128.
  static constexpr double kMargin = 0x1p-45;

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
  static constexpr double kMargin = DoubleExp::kMargin;

  static double exactly(double x) { return std::log(x); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    return hn::Log(d, x);
  }
};

struct DoubleSigmoid {
  static constexpr float kLeast = -INFINITY;
  static constexpr float kMost = INFINITY;
  static constexpr double kMargin = DoubleExp::kMargin;

  static double exactly(double x) { return 1 / (1 + std::exp(-x)); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    const auto one = hn::Set(d, 1.0);
    const auto power = DoubleExp::nearly(d, hn::Min(hn::Neg(x), hn::Set(d, 200.0)));
    return hn::Div(one, hn::Add(one, power));
  }
};

/// The coefficients begin with that of the highest power.
template <class D, class T, std::size_t N>
HWY_INLINE hn::Vec<D> polynomial(D d, const std::array<T, N>& coefficients, hn::Vec<D> x) {
  auto sum = hn::Set(d, coefficients[0]);
  HWY_UNROLL(16)
  for (std::size_t at = 1; at < N; ++at) sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[at]));
  return sum;
}

/// An odd function that rounds to 1 from `kLimit` on, as x P(x^2) / Q(x^2). The coefficients are a
/// minimax fit of the relative error from 0 to `kLimit`.
template <class Function, class D>
HWY_INLINE hn::Vec<D> saturating(D d, hn::Vec<D> x) {
  // No NaN gets here, so Min and Max agree on all targets.
  x = hn::Max(hn::Min(x, hn::Set(d, Function::kLimit)), hn::Set(d, -Function::kLimit));
  const auto square = hn::Mul(x, x);
  return hn::Div(hn::Mul(x, polynomial(d, Function::kNumerator, square)),
                 polynomial(d, Function::kDenominator, square));
}

struct DoubleTanh {
  static constexpr float kLeast = -INFINITY;
  static constexpr float kMost = INFINITY;
  static constexpr double kLimit = 9.1;
  /// The fit is within 2^-39.4.
  static constexpr double kMargin = 0x1p-38;
  static constexpr std::array kNumerator{1.531725911811942e-10, 1.8661026977057742e-07,
                                         5.20783824472184e-05,  0.004766910762989894,
                                         0.1434737399387826,    0.9999999999986249};
  static constexpr std::array kDenominator{1.6477940918736057e-12,
                                           6.7445415211786746e-09,
                                           3.62264170547849e-06,
                                           0.0005691454036818321,
                                           0.03036926854817664,
                                           0.47680707325548244,
                                           1.0};

  static double exactly(double x) { return std::tanh(x); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    return saturating<DoubleTanh>(d, x);
  }
};

struct DoubleErf {
  static constexpr float kLeast = -INFINITY;
  static constexpr float kMost = INFINITY;
  static constexpr double kLimit = 3.93;
  /// The fit is within 2^-42.9.
  static constexpr double kMargin = 0x1p-41;
  static constexpr std::array kNumerator{
      -5.705237080460661e-11, -2.4121853458057165e-09, 8.144135271719888e-07,
      1.6451333604696485e-05, 0.0004787772605963691,   0.00405683226802384,
      0.055515157448335364,   0.17882583774625785,     1.12837916709565};
  static constexpr std::array kDenominator{
      -1.0267714745790085e-09, 7.662241761274999e-08, 3.941252572075304e-06,
      9.631868138042271e-05,   0.001502745093603531,  0.015935736184328055,
      0.11313689578904129,     0.49181360571865174,   1.0};

  static double exactly(double x) { return std::erf(x); }

  template <class D>
  static HWY_INLINE hn::Vec<D> nearly(D d, hn::Vec<D> x) {
    return saturating<DoubleErf>(d, x);
  }
};

/// A lane that is not `decided` has any value.
template <class D>
struct Attempt {
  hn::Vec<D> value;
  hn::Mask<D> decided;
};

template <class Function, class D>
HWY_INLINE Attempt<D> in_doubles(D d, hn::Vec<D> x) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if constexpr (kLanes<D> > 1) {
    const hn::Half<D> half;
    const hn::Repartition<double, D> wide;
    const auto inside =
        hn::And(hn::Ge(x, hn::Set(d, Function::kLeast)), hn::Le(x, hn::Set(d, Function::kMost)));
    const auto safe = hn::IfThenElse(inside, x, hn::Set(d, 1.0F));
    const auto low = Function::nearly(wide, hn::PromoteTo(wide, hn::LowerHalf(half, safe)));
    const auto high = Function::nearly(wide, hn::PromoteTo(wide, hn::UpperHalf(half, safe)));
    const auto less = hn::Set(wide, 1 - Function::kMargin);
    const auto more = hn::Set(wide, 1 + Function::kMargin);
    const auto result = hn::Combine(d, hn::DemoteTo(half, hn::Mul(high, less)),
                                    hn::DemoteTo(half, hn::Mul(low, less)));
    const auto other = hn::Combine(d, hn::DemoteTo(half, hn::Mul(high, more)),
                                   hn::DemoteTo(half, hn::Mul(low, more)));
    return {result, hn::And(inside, hn::Eq(result, other))};
  }
#endif
  return {x, hn::FirstN(d, 0)};
}

/// The specified value of every lane.
template <class Function, class D>
HWY_NOINLINE hn::Vec<D> rounded(D d, hn::Vec<D> x) {
  const Attempt<D> attempt = in_doubles<Function>(d, x);
  if (hn::AllTrue(d, attempt.decided)) return attempt.value;
  HWY_ALIGN float values[kLanes<D>];
  hn::Store(x, d, values);
  for (float& value : values) value = static_cast<float>(Function::exactly(value));
  return hn::Load(d, values);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
