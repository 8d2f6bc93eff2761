// erf as a sum of two floats, by its Taylor series about the nearest multiple of 1/8. That needs
// tables of 32 entries, which only AVX-512 reads in one shuffle. `every_float` confirms the bound.
#if defined(TENSORLAWS_FUNCTIONS_ERF_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_ERF_INL_H
#undef TENSORLAWS_FUNCTIONS_ERF_INL_H
#else
#define TENSORLAWS_FUNCTIONS_ERF_INL_H
#endif

#include "cpu/functions/floats-inl.h"

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

struct ErfSeries {
  static constexpr int kDegree = 7;
  static constexpr int kCentres = 2 * kEntries;
  static constexpr float kStep = 0.125;

  /// By power, and then by centre.
  alignas(64) float coefficients[kDegree + 1][kCentres];
  /// What rounding took from the first two.
  alignas(64) float remainders[2][kCentres];
};

constexpr std::array<double, ErfSeries::kDegree + 1> erf_series_about(double centre) {
  // exp(c^2), and erf(c) over its slope. Both series have only positive terms.
  double growth = 1;
  double ratio = 1;
  for (int term = 90; term > 0; --term) {
    growth = 1 + growth * centre * centre / term;
    ratio = 1 + ratio * 2 * centre * centre / (2 * term + 1);
  }
  const double slope = 2 * std::numbers::inv_sqrtpi / growth;
  std::array<double, ErfSeries::kDegree + 1> series{slope * centre * ratio, slope};
  // erf''(x) = -2 x erf'(x).
  for (int n = 2; n <= ErfSeries::kDegree; ++n)
    series[n] = -2 * (centre * (n - 1) * series[n - 1] + (n - 2) * series[n - 2]) / (n * (n - 1));
  return series;
}

consteval ErfSeries erf_tables() {
  ErfSeries tables{};
  for (int at = 0; at < ErfSeries::kCentres; ++at) {
    const auto series = erf_series_about(at * double{ErfSeries::kStep});
    for (int power = 0; power <= ErfSeries::kDegree; ++power)
      tables.coefficients[power][at] = static_cast<float>(series[power]);
    for (int power = 0; power < 2; ++power)
      tables.remainders[power][at] =
          static_cast<float>(series[power] - tables.coefficients[power][at]);
  }
  return tables;
}

HWY_INLINE Floats look_up(const float (&table)[ErfSeries::kCentres], Ints positions) {
  return Floats{_mm512_permutex2var_ps(hn::Load(Widest(), table).raw, positions.raw,
                                       hn::Load(Widest(), table + kEntries).raw)};
}

HWY_INLINE Attempt<Widest> attempt(DoubleErf /*function*/, Floats x) {
  static constexpr ErfSeries kTables = erf_tables();
  // In this order a NaN gets through, and is left undecided.
  const Floats size = hn::Min(splat(DoubleErf::kLimit), hn::Abs(x));
  const Floats shifter = splat(0x1.8p23F * ErfSeries::kStep);
  const Floats shifted = hn::Add(size, shifter);
  const Ints centre = bits_of(shifted);
  const Floats r = hn::Sub(size, hn::Sub(shifted, shifter));  // Exact.
  Floats series = look_up(kTables.coefficients[ErfSeries::kDegree], centre);
  HWY_UNROLL(8)
  for (int power = ErfSeries::kDegree - 1; power >= 2; --power)
    series = hn::MulAdd(series, r, look_up(kTables.coefficients[power], centre));
  const Floats curve = hn::Mul(hn::Mul(r, r), series);
  const Floats value = look_up(kTables.coefficients[0], centre);
  const Floats slope = look_up(kTables.coefficients[1], centre);
  const Floats high = hn::MulAdd(slope, r, value);
  const Floats lost = hn::MulAdd(slope, r, hn::Sub(value, high));
  const Floats small =
      hn::MulAdd(look_up(kTables.remainders[1], centre), r, look_up(kTables.remainders[0], centre));
  const Floats low = hn::Add(curve, hn::Add(small, lost));
  // The roundings of the curve, the terms left out, and underflow.
  const Floats error = hn::MulAdd(hn::Abs(curve), splat(0x1.8p-22F),
                                  hn::MulAdd(high, splat(0x1p-36F), splat(0x1p-120F)));
  const Floats least = hn::Add(high, hn::Sub(low, error));
  const Floats most = hn::Add(high, hn::Add(low, error));
  return {hn::CopySignToAbs(least, x), hn::Eq(least, most)};
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
