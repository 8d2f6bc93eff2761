// The quickest attempt at each function, for the widest vectors.
//
// With FMA, exp, log and the sigmoid are first computed as a sum of two floats, which is good to
// about 34 bits and takes half the lanes of a double. That decides the rounding of about 999
// lanes in 1,000. Each table has an entry for each lane, so that a
// lookup is one shuffle. The error bounds are confirmed on all 2^32 inputs by `every_float`.
#if defined(TENSORLAWS_FUNCTIONS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#undef TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#else
#define TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#endif

#include <array>
#include <bit>
#include <concepts>
#include <numbers>

#include "cpu/functions/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

using Floats = hn::Vec<Widest>;

HWY_INLINE Floats splat(float value) { return hn::Set(Widest(), value); }

/// Its attempt may give anything above 0, and so needs one instruction less.
struct NonPositiveExp : DoubleExp {};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && HWY_NATIVE_FMA

using Ints = hn::Vec<hn::RebindToSigned<Widest>>;
using Table = std::array<float, kLanes<Widest>>;

inline constexpr int kEntries = kLanes<Widest>;
inline constexpr int kEntryBits = std::countr_zero(unsigned{kEntries});

template <class Entry>
consteval Table table_of(const Entry& entry) {
  Table table{};
  for (int at = 0; at < kEntries; ++at) table[at] = static_cast<float>(entry(at));
  return table;
}

HWY_INLINE Ints bits_of(Floats x) { return hn::BitCast(hn::RebindToSigned<Widest>(), x); }
HWY_INLINE Ints splat_bits(int bits) { return hn::Set(hn::RebindToSigned<Widest>(), bits); }

/// The instruction reads only the last bits of each position.
HWY_INLINE Floats look_up(const Table& table, Ints positions) {
  using Indices = decltype(hn::IndicesFromVec(Widest(), positions));
  return hn::TableLookupLanes(hn::LoadU(Widest(), table.data()), Indices{positions.raw});
}

/// 2^(entry / kEntries), by its series.
constexpr double root_of_two(int entry) {
  double sum = 1;
  for (int power = 24; power > 0; --power)
    sum = 1 + sum * std::numbers::ln2 * entry / kEntries / power;
  return sum;
}

/// 2^floor(k) (high + low). `high` is from about 1 to 2.
struct Exponential {
  Floats high;
  Floats low;
  Floats k;
  /// It has k kEntries in its last bits.
  Ints bits;

  /// Times 2^floor(k). The result must be normal.
  HWY_INLINE Floats scaled(Floats x) const {
#if HWY_TARGET == HWY_AVX3
    return Floats{_mm512_scalef_ps(x.raw, k.raw)};
#else
    const Ints exponent = hn::And(hn::ShiftLeft<23 - kEntryBits>(bits), splat_bits(-(1 << 23)));
    return hn::BitCast(Widest(), hn::Add(bits_of(x), exponent));
#endif
  }
};

/// The absolute error of `high` + `low`, most of it from rounding terms of the size of r^2 / 2.
inline constexpr float kExponentialError = kEntries == 16 ? 0x1p-33F : 0x1.8p-32F;

/// x = k ln(2) + r, for a multiple k of 1 / kEntries, and an x of at most 87 in magnitude. With
/// `kErrsLow`, the sum is kExponentialError less, and so a lower bound.
template <bool kErrsLow>
HWY_INLINE Exponential exponential(Floats x) {
  using std::numbers::ln2;
  static constexpr Table kRoots = table_of(root_of_two);
  // What rounding took from each root, relatively. It is added to r.
  static constexpr Table kRootErrors = table_of([](int entry) {
    return (root_of_two(entry) - (kErrsLow ? kExponentialError : 0)) / kRoots[entry] - 1;
  });
  // (exp(r) - 1 - r) / r^2. The short one makes up for its missing term with the coefficient of r.
  constexpr std::array kSeries{1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2};
  constexpr std::array kShortSeries{1.0F / 24, 1.0F / 6 + 3.4e-6F, 1.0F / 2};

  const Floats shifter = splat(0x1.8p23F / kEntries);
  const Floats shifted = hn::MulAdd(x, splat(1 / ln2), shifter);
  const Floats k = hn::Sub(shifted, shifter);
  const Floats r_high = hn::NegMulAdd(k, splat(ln2), x);  // Exact.
  const Floats r_low = hn::NegMulAdd(k, splat(ln2 - static_cast<float>(ln2)),
                                     look_up(kRootErrors, bits_of(shifted)));
  const Floats r = hn::Add(r_high, r_low);
  const Floats series =
      kEntries == 16 ? polynomial(Widest(), kShortSeries, r) : polynomial(Widest(), kSeries, r);
  const Floats rest = hn::MulAdd(hn::Mul(r, r), series, r_low);
  const Floats root = look_up(kRoots, bits_of(shifted));
  const Floats high = hn::MulAdd(root, r_high, root);
  const Floats lost = hn::MulAdd(root, r_high, hn::Sub(root, high));
  return {high, hn::MulAdd(root, rest, lost), k, bits_of(shifted)};
}

template <std::derived_from<DoubleExp> Function>
HWY_INLINE Attempt<Widest> attempt(Function /*function*/, Floats x) {
  const Exponential power = exponential<true>(x);
  const Floats least = hn::Add(power.high, power.low);
  const Floats most = hn::Add(power.high, hn::Add(power.low, splat(2 * kExponentialError)));
  const auto is_inside = std::same_as<Function, NonPositiveExp> ? hn::Ge(x, splat(-87))
                                                                : hn::Le(hn::Abs(x), splat(87));
  return {power.scaled(least), hn::And(hn::Eq(least, most), is_inside)};
}

HWY_INLINE Attempt<Widest> attempt(DoubleSigmoid /*function*/, Floats x) {
  const Floats one = splat(1);
  const Exponential parts = exponential<false>(hn::Neg(x));
  const Floats scale = parts.scaled(one);
  const Floats power = hn::Mul(parts.high, scale);
  const Floats sum = hn::Add(one, power);
  const Floats lost = hn::Add(hn::Sub(hn::Max(one, power), sum), hn::Min(one, power));
  const Floats sum_low = hn::MulAdd(parts.low, scale, lost);
  const Floats quotient = hn::Div(one, hn::Add(sum, sum_low));
  const Floats residual = hn::NegMulAdd(quotient, sum_low, hn::NegMulAdd(quotient, sum, one));
  const Floats error = splat(kEntries == 16 ? 0x1.8p-34F : 0x1.8p-32F);
  const Floats least = hn::MulAdd(quotient, hn::Sub(residual, error), quotient);
  const Floats most = hn::MulAdd(quotient, hn::Add(residual, error), quotient);
  return {least, hn::And(hn::Eq(least, most), hn::Le(hn::Abs(x), splat(80)))};
}

/// Near the reciprocal of 1 + entry / kEntries, or of half that from 1.5 on. It has so few bits
/// that its product with a float of that size, less 1, is exact.
constexpr double short_reciprocal(int entry) {
  // Just below 1, any other would leave a larger r than the result itself.
  if (entry == kEntries - 1) return 1;
  const double centre =
      (1 + static_cast<double>(entry) / kEntries) / (entry < kEntries / 2 ? 1 : 2);
  const int steps = centre < 1 ? kEntries : 2 * kEntries;
  return static_cast<int>(2 * steps / centre + 1) / 2 / static_cast<double>(steps);
}

/// -log(short_reciprocal(entry)), by the series of atanh.
constexpr double log_of_centre(int entry) {
  const double z = (1 - short_reciprocal(entry)) / (1 + short_reciprocal(entry));
  double sum = 0;
  for (int power = 31; power > 0; power -= 2) sum = sum * z * z + 1.0 / power;
  return 2 * z * sum;
}

/// A multiple of 2^-16, so that sums of these with exponents up to 128 are exact.
constexpr double leading_part(double x) { return static_cast<int>(x * 0x1p16) * 0x1p-16; }

/// x = 2^n (1 + r) / c, where c is a short reciprocal.
HWY_INLINE Attempt<Widest> attempt(DoubleLog /*function*/, Floats x) {
  static constexpr Table kReciprocals = table_of(short_reciprocal);
  static constexpr Table kHighs = table_of([](int at) { return leading_part(log_of_centre(at)); });
  static constexpr Table kLows = table_of([](int at) { return log_of_centre(at) - kHighs[at]; });
  constexpr double kLn2High = leading_part(std::numbers::ln2);
  constexpr std::array kSeries{-1.0F / 10, 1.0F / 9, -1.0F / 8, 1.0F / 7,
                               -1.0F / 6,  1.0F / 5, -1.0F / 4, 1.0F / 3};
  constexpr std::array kShortSeries{-1.0F / 8, 1.0F / 7, -1.0F / 6, 1.0F / 5, -1.0F / 4, 1.0F / 3};

  const Ints nearest = hn::Add(bits_of(x), splat_bits(1 << (22 - kEntryBits)));
  const Ints entry = hn::ShiftRight<23 - kEntryBits>(nearest);
  const Ints exponent =
      hn::And(hn::Sub(nearest, splat_bits(std::bit_cast<int>(0.75F))), splat_bits(-(1 << 23)));
  const Floats n = hn::ConvertTo(Widest(), hn::ShiftRight<23>(exponent));
  const Floats fraction = hn::BitCast(Widest(), hn::Sub(bits_of(x), exponent));
  const Floats r = hn::MulSub(fraction, look_up(kReciprocals, entry), splat(1));
  const Floats whole = hn::MulAdd(n, splat(kLn2High), look_up(kHighs, entry));
  // r - r^2 / 2 and the sum with `whole` each keep what their rounding loses.
  const Floats half = hn::Mul(r, splat(-0.5F));
  const Floats first = hn::MulAdd(r, half, r);
  const Floats high = hn::Add(whole, first);
  const Floats lost = hn::MulAdd(r, half, hn::Add(hn::Sub(whole, high), r));
  const Floats cube = hn::Mul(hn::Mul(r, r), r);
  const Floats series =
      kEntries == 16 ? polynomial(Widest(), kShortSeries, r) : polynomial(Widest(), kSeries, r);
  const Floats small = hn::MulAdd(n, splat(std::numbers::ln2 - kLn2High), look_up(kLows, entry));
  const Floats low = hn::MulAdd(cube, series, hn::Add(small, lost));
  const Floats error = splat(kEntries == 16 ? 0x1p-33F : 0x1.8p-31F);
  const Floats one = hn::Add(high, hn::MulAdd(high, error, low));
  const Floats other = hn::Add(high, hn::NegMulAdd(high, error, low));
  // A negative x has negative bits, and a NaN has greater ones than any number.
  const auto is_normal = hn::And(hn::Gt(bits_of(x), splat_bits(std::bit_cast<int>(0x1p-126F))),
                                 hn::Lt(bits_of(x), splat_bits(std::bit_cast<int>(0x1p127F))));
  return {one, hn::And(hn::Eq(one, other), hn::RebindMask(Widest(), is_normal))};
}

#endif

/// For any function and target that has none of the above.
template <class Function>
HWY_INLINE Attempt<Widest> attempt(Function /*function*/, Floats x) {
  return in_doubles<Function>(Widest(), x);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
