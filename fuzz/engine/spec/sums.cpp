#include "engine/spec/sums.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// Covers the rounding of this file's own doubles, which is under 2^-27 of a bound.
constexpr double kMargin = 1 + 0x1p-24;

/// The fraction bits that TF32 lacks.
constexpr std::uint32_t kCutBits = 0x1FFF;
constexpr float kLargestTf32 = float_of(bits_of(FLT_MAX) & ~kCutBits);

/// What one step of the target's arithmetic may lose.
struct Precision {
  /// The rounding error relative to the sum's magnitude: u in the derivation.
  double relative = 0x1p-24;
  /// The absolute error from underflow: eta in the derivation.
  double absolute = 0x1p-150;
  /// A sum of multiples of 2^e is exact up to 2^(e + exact_bits), for e from `least_exponent` on.
  int exact_bits = 24;
  int least_exponent = -149;
  bool flushes = false;
  bool uses_tf32 = false;
};

bool are_products(std::span<const Term> terms) { return !terms.empty() && terms.front().right; }

Precision precision_of(std::span<const Term> terms, const Rules& rules) {
  Precision precision;
  if (rules.allows(Allowance::Tf32) && are_products(terms)) {
    // Truncation loses twice as much as rounding, once in aligning a term and once in the sum.
    precision = {.relative = 0x1p-22, .absolute = 0x1p-148, .exact_bits = 23, .uses_tf32 = true};
  }
  if (rules.allows(Allowance::FlushSubnormals)) {
    // A product, and then the sum, may each vanish.
    precision.absolute = 2.0 * FLT_MIN;
    precision.least_exponent = -126;
    precision.flushes = true;
  }
  return precision;
}

/// The e of the greatest 2^e that divides a normal double.
int lowest_bit(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return static_cast<int>(bits >> 52U & 0x7FFU) - 1075 +
         std::countr_zero(bits | std::uint64_t{1} << 52U);
}

/// How far cutting or rounding to TF32 may move a finite value.
double tf32_slack(float value) {
  if ((bits_of(value) & kCutBits) == 0) return 0;
  return std::max(std::abs(static_cast<double>(value)) * 0x1p-10, 0x1p-136);
}

/// Whether converting the value to TF32 may give an infinity.
bool is_unsafe_to_shorten(float value) {
  return (bits_of(value) & kCutBits) != 0 && !(std::abs(value) <= kLargestTf32);
}

/// What the bound needs to know of the exact terms. The product of two floats is always a double.
struct TermTotals {
  bool nan = false;
  bool plus_infinity = false;
  bool minus_infinity = false;
  /// Of the finite terms that are not zero.
  std::uint64_t count = 0;
  double positive = 0;
  double negative = 0;
  int lowest = INT32_MAX;
  /// How far allowances on the operands may move the exact sum.
  double down = 0;
  double up = 0;
  /// An infinity's other factor may become zero.
  bool may_be_nan = false;
  bool unsafe = false;

  void add(double term) {
    if (!std::isfinite(term)) {
      (std::isnan(term) ? nan : term > 0 ? plus_infinity : minus_infinity) = true;
    } else if (term != 0) {
      ++count;
      positive += std::max(term, 0.0);
      negative -= std::min(term, 0.0);
      lowest = std::min(lowest, lowest_bit(term));
    }
  }

  void add_flushing(float left, float right, double term) {
    if (!is_subnormal(left) && !is_subnormal(right)) return;
    if (std::isfinite(term)) (term > 0 ? down : up) += std::abs(term);
    may_be_nan |= std::isinf(term);
  }

  void add_shortening(float left, float right, double term) {
    unsafe |= is_unsafe_to_shorten(left) || is_unsafe_to_shorten(right);
    if (!std::isfinite(term)) {
      may_be_nan |= std::min(std::abs(left), std::abs(right)) < 0x1p-136F;
      return;
    }
    const double slack = tf32_slack(left) * (std::abs(right) + tf32_slack(right)) +
                         tf32_slack(right) * std::abs(left);
    down += slack;
    up += slack;
  }
};

TermTotals totals_of(std::span<const Term> terms, const Precision& precision) {
  TermTotals totals;
  for (const Term& term : terms) {
    const float right = term.right.value_or(1);
    const double exact = static_cast<double>(term.left) * right;
    totals.add(exact);
    if (precision.flushes) totals.add_flushing(term.left, right, exact);
    if (precision.uses_tf32) totals.add_shortening(term.left, right, exact);
  }
  return totals;
}

/// For finite terms. The totals of an order-proof sum are exact in double, so their own rounding
/// cannot affect this test.
bool is_order_proof(const TermTotals& totals, const Precision& precision) {
  if (totals.count == 0) return true;
  if (totals.down + totals.up > 0) return false;
  return totals.lowest >= precision.least_exponent &&
         totals.positive + totals.negative <=
             std::ldexp(1.0, totals.lowest + precision.exact_bits) &&
         std::max(totals.positive, totals.negative) <= FLT_MAX;
}

/// The values from `least` to `most`.
Interval floats_within(double least, double most) {
  Interval range{static_cast<float>(least), static_cast<float>(most)};
  if (range.least < least) range.least = std::nextafter(range.least, INFINITY);
  if (range.most > most) range.most = std::nextafter(range.most, -INFINITY);
  return range;
}

Admitted in_every_order(float sum) { return {.interval = Interval{sum, sum}, .order_proof = true}; }

}  // namespace

bool needs_free_order(std::span<const Term> terms, const Rules& rules) {
  if (rules.order == Order::Any) return true;
  if (rules.allows(Allowance::Tf32) && are_products(terms)) return true;
  if (!rules.allows(Allowance::FlushSubnormals)) return false;
  float sum = 0;
  return std::ranges::any_of(terms, [&](const Term& term) {
    const float right = term.right.value_or(1);
    const double exact = static_cast<double>(term.left) * right;
    sum += value_of(term);
    return is_subnormal(term.left) || is_subnormal(right) || is_subnormal(sum) ||
           (exact != 0 && std::abs(exact) < FLT_MIN);
  });
}

Admitted admit_in_any_order(std::span<const Term> terms, const Rules& rules) {
  const Precision precision = precision_of(terms, rules);
  const TermTotals totals = totals_of(terms, precision);
  if (totals.unsafe) return {.undecided = true};
  if (totals.nan || (totals.plus_infinity && totals.minus_infinity)) {
    return {.any_nan = true, .order_proof = true};
  }

  const bool infinite = totals.plus_infinity || totals.minus_infinity;
  const double exact = totals.positive - totals.negative;
  if (!infinite && is_order_proof(totals, precision))
    return in_every_order(static_cast<float>(exact));
  if (!infinite && totals.count == 1 && !precision.uses_tf32) {
    const bool may_vanish =
        precision.flushes && (totals.down + totals.up > 0 || std::abs(exact) < FLT_MIN);
    Admitted rounded = in_every_order(static_cast<float>(exact));
    if (may_vanish) rounded.add_both_zeros();
    return rounded;
  }

  const auto count = static_cast<double>(terms.size());
  const double lost = count * precision.relative;
  if (lost >= 0.5) return {.undecided = true};
  const double grown = precision.uses_tf32 ? std::max(totals.down, totals.up) : 0;
  const double magnitude = totals.positive + totals.negative + grown;
  const double bound = (lost * magnitude + count * precision.absolute) / (1 - lost);
  // No partial sum lies further out than all the terms of one sign.
  if ((std::max(totals.positive, totals.negative) + grown + bound) * kMargin > FLT_MAX) {
    return {.undecided = true};
  }
  if (infinite) {
    Admitted infinity = in_every_order(totals.plus_infinity ? INFINITY : -INFINITY);
    infinity.any_nan = totals.may_be_nan;
    return infinity;
  }
  return {.interval = floats_within(exact - (totals.down + bound) * kMargin,
                                    exact + (totals.up + bound) * kMargin)};
}

}  // namespace tensorlaws
