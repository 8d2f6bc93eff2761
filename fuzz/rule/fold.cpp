#include "rule/fold.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "case/word.h"

namespace tensorlaws {
namespace {

/// Covers the rounding of this file's own doubles, which is under 2^-27 of a bound.
constexpr double kMargin = 1 + 0x1p-24;

/// The fraction bits that TF32 lacks.
constexpr std::uint32_t kCutBits = 0x1FFF;
constexpr float kLargestTf32 = word_of(bits_of(FLT_MAX) & ~kCutBits);

/// What one step of the target's arithmetic may lose.
struct Precision {
  /// Of the sum's magnitude: u.
  double relative = 0x1p-24;
  /// By underflow: eta.
  double absolute = 0x1p-150;
  /// A sum of multiples of 2^e is exact up to 2^(e + exact_bits), for e from `least_exponent` on.
  int exact_bits = 24;
  int least_exponent = -149;
  bool flushes = false;
  bool shortens = false;
};

bool are_products(std::span<const Term> terms) { return !terms.empty() && terms.front().right; }

Precision precision_of(std::span<const Term> terms, const Rules& rules) {
  Precision precision;
  if (rules.allows(Allowance::Tf32) && are_products(terms)) {
    // Truncation loses twice as much as rounding, once in aligning a term and once in the sum.
    precision = {.relative = 0x1p-22, .absolute = 0x1p-148, .exact_bits = 23, .shortens = true};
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

/// How far cutting or rounding to TF32 may move a finite word.
double tf32_slack(float word) {
  if ((bits_of(word) & kCutBits) == 0) return 0;
  return std::max(std::abs(static_cast<double>(word)) * 0x1p-10, 0x1p-136);
}

/// As TF32 it may become an infinity.
bool is_unsafe_to_shorten(float word) {
  return (bits_of(word) & kCutBits) != 0 && !(std::abs(word) <= kLargestTf32);
}

/// The exact terms, summed up. The product of two floats is always a double.
struct Survey {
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

Survey survey_of(std::span<const Term> terms, const Precision& precision) {
  Survey survey;
  for (const Term& term : terms) {
    const float right = term.right.value_or(1);
    const double exact = static_cast<double>(term.left) * right;
    survey.add(exact);
    if (precision.flushes) survey.add_flushing(term.left, right, exact);
    if (precision.shortens) survey.add_shortening(term.left, right, exact);
  }
  return survey;
}

/// For finite terms. Doubles hold such sums exactly, so they cannot mislead the test itself.
bool is_order_proof(const Survey& survey, const Precision& precision) {
  if (survey.count == 0) return true;
  if (survey.down + survey.up > 0) return false;
  return survey.lowest >= precision.least_exponent &&
         survey.positive + survey.negative <=
             std::ldexp(1.0, survey.lowest + precision.exact_bits) &&
         std::max(survey.positive, survey.negative) <= FLT_MAX;
}

/// The words from `least` to `most`.
Range words_within(double least, double most) {
  Range range{static_cast<float>(least), static_cast<float>(most)};
  if (range.least < least) range.least = std::nextafter(range.least, INFINITY);
  if (range.most > most) range.most = std::nextafter(range.most, -INFINITY);
  return range;
}

Ruling demanded(bool right) {
  Ruling ruling = Ruling::right_if(right);
  ruling.order_proof = true;
  return ruling;
}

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

Ruling rule_in_any_order(std::span<const Term> terms, float got, const Rules& rules) {
  const Precision precision = precision_of(terms, rules);
  const Survey survey = survey_of(terms, precision);
  if (survey.unsafe) return {Ruling::Is::Undecided};
  if (survey.nan || (survey.plus_infinity && survey.minus_infinity)) {
    return demanded(std::isnan(got));
  }

  const bool infinite = survey.plus_infinity || survey.minus_infinity;
  const double exact = survey.positive - survey.negative;
  if (!infinite && is_order_proof(survey, precision)) return demanded(got == exact);
  if (!infinite && survey.count == 1 && !precision.shortens) {
    const bool may_vanish =
        precision.flushes && (survey.down + survey.up > 0 || std::abs(exact) < FLT_MIN);
    return demanded(got == static_cast<float>(exact) || (may_vanish && got == 0));
  }

  const auto count = static_cast<double>(terms.size());
  const double lost = count * precision.relative;
  if (lost >= 0.5) return {Ruling::Is::Undecided};
  const double grown = precision.shortens ? std::max(survey.down, survey.up) : 0;
  const double magnitude = survey.positive + survey.negative + grown;
  const double bound = (lost * magnitude + count * precision.absolute) / (1 - lost);
  // No partial sum lies further out than all the terms of one sign.
  if ((std::max(survey.positive, survey.negative) + grown + bound) * kMargin > FLT_MAX) {
    return {Ruling::Is::Undecided};
  }
  if (infinite) {
    return demanded(got == (survey.plus_infinity ? INFINITY : -INFINITY) ||
                    (survey.may_be_nan && std::isnan(got)));
  }
  const Range range =
      words_within(exact - (survey.down + bound) * kMargin, exact + (survey.up + bound) * kMargin);
  return {Ruling::right_if(range.holds(got)).is, range};
}

}  // namespace tensorlaws
