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

bool are_products(std::span<const Term> terms) { return !terms.empty() && terms.front().right; }

/// The e of the greatest 2^e that divides a normal double.
int lowest_bit(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return static_cast<int>(bits >> 52U & 0x7FFU) - 1075 +
         std::countr_zero(bits | std::uint64_t{1} << 52U);
}

/// One factor of a term, and what its precision may make of it.
struct Factor {
  Factor(float value, const OperandPrecision& precision)
      : magnitude(std::abs(value)),
        nominal(std::max<double>(magnitude, precision.nominal)),
        may_vanish(value != 0 && magnitude < precision.flushed_below) {
    if (precision.shortened && value != 0) shorten(value, *precision.shortened);
  }

  void shorten(float value, const FloatFormat& format) {
    if (!std::isfinite(value)) {
      // Cutting may turn a NaN into an infinity, and not every format has one.
      is_unsafe =
          !format.has_infinity || (bits_of(value) & ((1U << (23 - format.fraction_bits)) - 1)) != 0;
      return;
    }
    const int exponent = std::ilogb(magnitude);
    const int unit = std::max(exponent, format.least_exponent()) - format.fraction_bits;
    const double steps = format.least_normal() + (format.overflow() - 1) % format.least_normal();
    is_unsafe = exponent >= format.most_exponent() &&
                magnitude > std::ldexp(steps, format.most_exponent() - format.fraction_bits);
    if (lowest_bit(magnitude) >= unit) return;
    slack = std::max(magnitude / format.least_normal(), std::ldexp(1.0, unit));
  }

  double magnitude;
  double nominal;
  bool may_vanish;
  /// How far shortening may move it.
  double slack = 0;
  /// Shortening may overflow.
  bool is_unsafe = false;
};

/// What the bound needs to know of the exact terms. The product of two floats is always a double.
struct TermTotals {
  bool nan = false;
  bool plus_infinity = false;
  bool minus_infinity = false;
  /// Of the finite terms that are not zero.
  std::uint64_t count = 0;
  double positive = 0;
  double negative = 0;
  double squares = 0;
  int lowest = INT32_MAX;
  /// How far allowances on the operands may move the exact sum.
  double down = 0;
  double up = 0;
  /// What shortening may add to the terms' magnitudes.
  double grown = 0;
  /// What a matrix unit adds to them by aligning a subnormal factor as if it were normal.
  double unaligned = 0;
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
      squares += term * term;
      lowest = std::min(lowest, lowest_bit(term));
    }
  }

  void add_factors(const Factor& left, const Factor& right, double term) {
    unsafe |= left.is_unsafe || right.is_unsafe;
    const bool may_vanish = left.may_vanish || right.may_vanish;
    if (!std::isfinite(term)) {
      may_be_nan |= may_vanish || left.slack > left.magnitude || right.slack > right.magnitude;
      return;
    }
    if (term == 0) return;
    const double slack =
        left.slack * (right.magnitude + right.slack) + right.slack * left.magnitude;
    down += slack;
    up += slack;
    if (may_vanish) (term > 0 ? down : up) += std::abs(term);
    grown += slack;
    unaligned += left.nominal * right.nominal - std::abs(term) +
                 left.slack * (right.nominal - right.magnitude) +
                 right.slack * (left.nominal - left.magnitude);
  }
};

TermTotals totals_of(std::span<const Term> terms, const Precision& precision) {
  const auto is_plain = [](const OperandPrecision& operand) {
    return !operand.shortened && operand.flushed_below == 0 && operand.nominal == 0;
  };
  const bool are_plain = is_plain(precision.left) && is_plain(precision.right);
  TermTotals totals;
  for (const Term& term : terms) {
    const float right = term.right.value_or(1);
    const double exact = static_cast<double>(term.left) * right;
    totals.add(exact);
    if (!are_plain)
      totals.add_factors({term.left, precision.left}, {right, precision.right}, exact);
  }
  return totals;
}

/// For finite terms. The totals of an order-proof sum are exact in double, so their own rounding
/// cannot affect this test.
bool is_order_proof(const TermTotals& totals, const Precision& precision) {
  if (totals.count == 0) return true;
  if (totals.down + totals.up > 0) return false;
  return totals.lowest >= precision.least_exponent &&
         totals.positive + totals.negative + totals.unaligned <=
             std::ldexp(1.0, totals.lowest + precision.exact_bits) &&
         std::max(totals.positive, totals.negative) <= precision.largest;
}

/// The values from `least` to `most`.
Interval floats_within(double least, double most) {
  Interval range{static_cast<float>(least), static_cast<float>(most)};
  if (range.least < least) range.least = std::nextafter(range.least, INFINITY);
  if (range.most > most) range.most = std::nextafter(range.most, -INFINITY);
  return range;
}

Admitted in_every_order(float sum) { return {.interval = Interval{sum, sum}, .order_proof = true}; }

/// One term that is rounded once.
Admitted admit_one_term(const TermTotals& totals, const Precision& precision,
                        const CellTypes& types) {
  const double exact = totals.positive - totals.negative;
  const auto nearest = static_cast<float>(exact);
  Admitted admitted = in_every_order(nearest);
  // A kernel that works in double may round straight to a narrow type, and so miss a tie.
  if (is_narrow(types.out) && nearest != exact) {
    admitted.other_values.emplace_back(
        std::nextafter(nearest, nearest < exact ? INFINITY : -INFINITY));
  }
  if (totals.down + totals.up > 0 || (precision.flushes && std::abs(exact) < FLT_MIN)) {
    admitted.add_both_zeros();
  }
  return admitted;
}

}  // namespace

bool needs_free_order(std::span<const Term> terms, const Rules& rules, const CellTypes& types) {
  if (frees_order(rules, are_products(terms), types)) return true;
  const bool flushes = flushes_float32(rules, types);
  if (!flushes && !rules.allows(Allowance::FlushNarrow)) return false;
  float sum = 0;
  return std::ranges::any_of(terms, [&](const Term& term) {
    const float right = term.right.value_or(1);
    const double exact = static_cast<double>(term.left) * right;
    sum += value_of(term);
    return may_flush(term.left, types.left, rules) || may_flush(right, types.right, rules) ||
           (flushes && (is_subnormal(sum) || (exact != 0 && std::abs(exact) < FLT_MIN)));
  });
}

Admitted admit_in_any_order(std::span<const Term> terms, const Rules& rules,
                            const CellTypes& types) {
  const Precision precision = precision_of(rules, are_products(terms), types);
  const TermTotals totals = totals_of(terms, precision);
  if (totals.unsafe) return {.undecided = true};
  if (totals.nan || (totals.plus_infinity && totals.minus_infinity)) {
    return {.any_nan = true, .order_proof = true};
  }

  const bool infinite = totals.plus_infinity || totals.minus_infinity;
  const double exact = totals.positive - totals.negative;
  if (!infinite && is_order_proof(totals, precision))
    return in_every_order(static_cast<float>(exact));
  if (!infinite && totals.count == 1 && !precision.truncates && !precision.partial_sums &&
      totals.grown == 0) {
    return admit_one_term(totals, precision, types);
  }

  const auto count = static_cast<double>(terms.size());
  double lost = count * precision.relative;
  if (precision.partial_sums) {
    lost += std::ldexp(precision.narrow_roundings(count),
                       -format_of(*precision.partial_sums).precision());
  }
  if (lost >= 0.5) return {.undecided = true};
  const double magnitude = totals.positive + totals.negative + totals.grown + totals.unaligned;
  const double bound = (lost * magnitude + count * precision.absolute) / (1 - lost);
  // No partial sum lies further out than all the terms of one sign.
  if ((std::max(totals.positive, totals.negative) + totals.grown + bound) * kMargin >
      precision.largest) {
    return {.undecided = true};
  }
  if (infinite) {
    Admitted infinity = in_every_order(totals.plus_infinity ? INFINITY : -INFINITY);
    infinity.any_nan = totals.may_be_nan ||
                       (precision.partial_sums && !format_of(*precision.partial_sums).has_infinity);
    return infinity;
  }
  const Interval interval =
      floats_within(exact - (totals.down + bound) * kMargin, exact + (totals.up + bound) * kMargin);
  const double width = static_cast<double>(interval.most) - interval.least;
  return {.interval = interval, .too_wide = width > std::sqrt(totals.squares)};
}

}  // namespace tensorlaws
