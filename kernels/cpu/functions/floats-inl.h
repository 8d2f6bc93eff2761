// The same functions for the widest vectors, with the same bits.
//
// With FMA, exp, log and the sigmoid are first computed as a sum of two floats, which is good to
// about 34 bits and takes half the lanes of a double. If that cannot decide the rounding of some
// lane, the vector is computed again in doubles. Each table has an entry for each lane, so that a
// lookup is one shuffle.
#if defined(TENSORLAWS_FUNCTIONS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#undef TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#else
#define TENSORLAWS_FUNCTIONS_FLOATS_INL_H
#endif

#include <array>
#include <bit>
#include <numbers>

#include "cpu/functions/doubles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

using Floats = hn::Vec<Widest>;

HWY_INLINE Floats splat(float value) { return hn::Set(Widest(), value); }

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

/// (high + low) 2^n. `high` is from about 1 to 2, and `exponent` has n in a float's exponent field.
struct Exponential {
  Floats high;
  Floats low;
  Ints exponent;
};

/// The absolute error of `high` + `low`, most of it from rounding terms of the size of r^2 / 2.
inline constexpr float kExponentialError = kEntries == 16 ? 0x1.8p-34F : 0x1.8p-32F;

/// x = k ln(2) / kEntries + r, for an x of at most 87 in magnitude.
HWY_INLINE Exponential exponential(Floats x) {
  static constexpr Table kRoots = table_of(root_of_two);
  // What rounding took from each root, relatively. It is added to r.
  static constexpr Table kRootErrors =
      table_of([](int entry) { return root_of_two(entry) / kRoots[entry] - 1; });
  constexpr double kStep = std::numbers::ln2 / kEntries;
  constexpr auto kStepHigh = static_cast<float>(kStep);
  constexpr std::array kSeries{1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2};
  constexpr std::array kShortSeries{1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2};

  // Adding this leaves k in the last bits.
  const Floats shifter = splat(0x1.8p23F);
  const Floats shifted = hn::MulAdd(x, splat(1 / kStep), shifter);
  const Floats k = hn::Sub(shifted, shifter);
  const Floats r_high = hn::NegMulAdd(k, splat(kStepHigh), x);  // Exact.
  const Floats r_low =
      hn::NegMulAdd(k, splat(kStep - kStepHigh), look_up(kRootErrors, bits_of(shifted)));
  const Floats r = hn::Add(r_high, r_low);
  const Floats series =
      kEntries == 16 ? polynomial(Widest(), kShortSeries, r) : polynomial(Widest(), kSeries, r);
  const Floats rest = hn::MulAdd(hn::Mul(r, r), series, r_low);
  const Floats root = look_up(kRoots, bits_of(shifted));
  const Floats high = hn::MulAdd(root, r_high, root);
  const Floats lost = hn::MulAdd(root, r_high, hn::Sub(root, high));
  return {high, hn::MulAdd(root, rest, lost),
          hn::And(hn::ShiftLeft<23 - kEntryBits>(bits_of(shifted)), splat_bits(-(1 << 23)))};
}

HWY_INLINE Floats scaled(Floats x, Ints exponent) {
  return hn::BitCast(Widest(), hn::Add(bits_of(x), exponent));
}

HWY_INLINE Floats exp_of(Floats x) {
  const auto [high, low, exponent] = exponential(x);
  const Floats least = hn::Add(high, hn::Sub(low, splat(kExponentialError)));
  const Floats most = hn::Add(high, hn::Add(low, splat(kExponentialError)));
  const auto decided = hn::And(hn::Eq(least, most), hn::Le(hn::Abs(x), splat(87)));
  // Masked logits are common.
  const auto vanishes = hn::Lt(x, splat(-104));
  if (HWY_UNLIKELY(!hn::AllTrue(Widest(), hn::Or(decided, vanishes))))
    return rounded<DoubleExp>(Widest(), x);
  return hn::IfThenElseZero(decided, scaled(least, exponent));
}

HWY_INLINE Floats sigmoid_of(Floats x) {
  const Floats one = splat(1);
  const auto [high, low, exponent] = exponential(hn::Neg(x));
  const Floats scale = scaled(one, exponent);
  const Floats power = hn::Mul(high, scale);
  const Floats sum = hn::Add(one, power);
  const Floats lost = hn::Add(hn::Sub(hn::Max(one, power), sum), hn::Min(one, power));
  const Floats sum_low = hn::MulAdd(low, scale, lost);
  const Floats quotient = hn::Div(one, hn::Add(sum, sum_low));
  const Floats residual = hn::NegMulAdd(quotient, sum_low, hn::NegMulAdd(quotient, sum, one));
  const Floats least = hn::MulAdd(quotient, hn::Sub(residual, splat(kExponentialError)), quotient);
  const Floats most = hn::MulAdd(quotient, hn::Add(residual, splat(kExponentialError)), quotient);
  if (HWY_UNLIKELY(
          !hn::AllTrue(Widest(), hn::And(hn::Eq(least, most), hn::Le(hn::Abs(x), splat(80))))))
    return rounded<DoubleSigmoid>(Widest(), x);
  return least;
}

/// Near the reciprocal of 1 + entry / kEntries, or of half that from 1.5 on. It has so few bits
/// that its product with a float of that size, less 1, is exact.
constexpr double short_reciprocal(int entry) {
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
HWY_INLINE Floats log_of(Floats x) {
  static constexpr Table kReciprocals = table_of(short_reciprocal);
  static constexpr Table kHighs = table_of([](int at) { return leading_part(log_of_centre(at)); });
  static constexpr Table kLows = table_of([](int at) { return log_of_centre(at) - kHighs[at]; });
  constexpr double kLn2High = leading_part(std::numbers::ln2);
  constexpr std::array kSeries{1.0F / 9, -1.0F / 8, 1.0F / 7, -1.0F / 6,
                               1.0F / 5, -1.0F / 4, 1.0F / 3};
  constexpr std::array kShortSeries{1.0F / 7, -1.0F / 6, 1.0F / 5, -1.0F / 4, 1.0F / 3};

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
  const Floats error = splat(kEntries == 16 ? 0x1p-33F : 0x1p-31F);
  const Floats one = hn::Add(high, hn::MulAdd(high, error, low));
  const Floats other = hn::Add(high, hn::NegMulAdd(high, error, low));
  const auto is_normal = hn::And(hn::Ge(x, splat(0x1p-126F)), hn::Le(x, splat(0x1p127F)));
  if (HWY_UNLIKELY(!hn::AllTrue(Widest(), hn::And(hn::Eq(one, other), is_normal))))
    return rounded<DoubleLog>(Widest(), x);
  return one;
}

/// Divides the terms of a softmax by their sum, several times faster than the instruction does.
class Normalizer {
 public:
  HWY_INLINE explicit Normalizer(Floats total)
      : total_(total), inverse_(hn::Div(splat(1), total)) {}

  /// The first correction makes the quotient faithful, and by Markstein's theorem the second then
  /// rounds it correctly, unless a remainder underflows.
  HWY_INLINE Floats share(Floats term) const {
    const auto is_tiny = hn::And(hn::Lt(term, splat(0x1p-64F)), hn::Gt(term, splat(0)));
    if (HWY_UNLIKELY(!hn::AllFalse(Widest(), is_tiny))) return hn::Div(term, total_);
    Floats quotient = hn::Mul(term, inverse_);
    quotient = hn::MulAdd(hn::NegMulAdd(quotient, total_, term), inverse_, quotient);
    return hn::MulAdd(hn::NegMulAdd(quotient, total_, term), inverse_, quotient);
  }

 private:
  Floats total_;
  Floats inverse_;
};

#else

HWY_INLINE Floats exp_of(Floats x) { return rounded<DoubleExp>(Widest(), x); }
HWY_INLINE Floats sigmoid_of(Floats x) { return rounded<DoubleSigmoid>(Widest(), x); }
HWY_INLINE Floats log_of(Floats x) { return rounded<DoubleLog>(Widest(), x); }

class Normalizer {
 public:
  HWY_INLINE explicit Normalizer(Floats total) : total_(total) {}

  HWY_INLINE Floats share(Floats term) const { return hn::Div(term, total_); }

 private:
  Floats total_;
};

#endif

HWY_INLINE Floats tanh_of(Floats x) { return in_doubles<DoubleTanh>(Widest(), x); }
HWY_INLINE Floats erf_of(Floats x) { return in_doubles<DoubleErf>(Widest(), x); }

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
