#include "engine/spec/arithmetic.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

/// Only -inf has a true zero, whatever a double can hold.
double true_exp(double value) {
  return std::isfinite(value) ? std::max(std::exp(value), DBL_MIN) : std::exp(value);
}

}  // namespace

Candidates Arithmetic::read(float value, DType type) const {
  if (tensorlaws::may_flush(value, type, rules_)) return {value, 0.0F, -0.0F};
  return {value};
}

void Arithmetic::add_rounded(double exact, Candidates& values) const {
  values.push_back(static_cast<float>(exact));
  // Some machines flush before they round, and so also a value that would round up to a normal.
  if (flushes() && exact != 0 && std::abs(exact) < FLT_MIN)
    values.insert(values.end(), {0.0F, -0.0F});
}

/// A double has over twice a float's bits, so rounding one operation twice does no harm.
template <class Operation>
Candidates Arithmetic::each_pair(const Candidates& left, const Candidates& right,
                                 const Operation& operation) const {
  Candidates values;
  for (const double one : left) {
    for (const double other : right) add_rounded(operation(one, other), values);
  }
  return values;
}

Candidates Arithmetic::sub(const Candidates& left, const Candidates& right) const {
  return each_pair(left, right, std::minus());
}

Candidates Arithmetic::mul(const Candidates& left, const Candidates& right) const {
  return each_pair(left, right, std::multiplies());
}

Candidates Arithmetic::div(const Candidates& left, const Candidates& right) const {
  Candidates values;
  for (const double one : left) {
    for (const double other : right)
      add_within_ulps(one / other, approximates() ? kApproximateDivideUlps : 0, values);
  }
  if (!rules_.allows(Allowance::ReciprocalDivide)) return values;
  Candidates reciprocals = each_pair({1}, right, std::divides());
  // Hardware's reciprocals are good to one ulp.
  for (const float value : Candidates(reciprocals)) {
    if (rules_.rounded_reciprocals || !std::isfinite(value) || value == 0) continue;
    add_rounded(std::nextafter(value, -INFINITY), reciprocals);
    add_rounded(std::nextafter(value, INFINITY), reciprocals);
  }
  std::ranges::copy(mul(left, reciprocals), std::back_inserter(values));
  return values;
}

void Arithmetic::add_within_ulps(double exact, int ulps, Candidates& values) const {
  add_rounded(exact, values);
  if (ulps == 0 || exact == 0 || !std::isfinite(exact)) return;
  const double reach = std::ldexp(ulps, std::max(std::ilogb(exact), -126) - 23);
  // An error does not change the sign.
  const auto least = static_cast<float>(std::max(std::abs(exact) - reach, 0.0));
  const auto most = static_cast<float>(std::abs(exact) + reach);
  for (std::uint32_t bits = bits_of(least); bits <= bits_of(most); ++bits) {
    add_rounded(std::copysign(float_of(bits), exact), values);
  }
}

void Arithmetic::add_function_value(double exact, const std::optional<Interval>& bound,
                                    Candidates& values) const {
  add_within_ulps(exact, rules_.order == Order::Any || bound ? kFunctionUlps : 0, values);
  if (!bound) return;
  add_rounded(bound->least, values);
  add_rounded(bound->most, values);
  if (bound->holds(FLT_MAX)) values.push_back(FLT_MAX);
}

Candidates Arithmetic::exp(const Candidates& values) const {
  Candidates results;
  for (const float value : values)
    add_function_value(true_exp(value), approximate_exp(value), results);
  return results;
}

Candidates Arithmetic::log(const Candidates& values) const {
  Candidates results;
  for (const float value : values)
    add_function_value(std::log(double{value}), approximate_log(value), results);
  return results;
}

int Arithmetic::exp_errors(float value) const {
  // An ulp is at most 2 * 2^-24.
  if (!approximates()) return 2 * kFunctionUlps;
  // Rounding x * log2(e) moves the power by an error that grows with x. Past 128 nothing is left of
  // it.
  return static_cast<int>(std::ceil(2 * (5 + 1.25 * std::fmin(std::abs(value), 128))));
}

std::optional<Interval> Arithmetic::approximate_exp(float value) const {
  if (!approximates() || !std::isfinite(value)) return std::nullopt;
  const double share = exp_errors(value) * 0x1p-24;
  const double underflow = kFunctionUlps * 0x1p-149;
  return Interval{static_cast<float>(std::max(true_exp(value) * (1 - share) - underflow, 0.0)),
                  static_cast<float>(true_exp(value) * (1 + share) + underflow)};
}

std::optional<Interval> Arithmetic::approximate_log(float value) const {
  const double exact = std::log(double{value});
  if (!approximates() || !std::isfinite(exact)) return std::nullopt;
  const double error = 0x1p-21 * (Interval{0.5, 2}.holds(value) ? 1 : std::abs(exact));
  return Interval{static_cast<float>(exact - error), static_cast<float>(exact + error)};
}

Interval Arithmetic::around(double exact, int errors) const {
  // The 2^-10 covers products of errors, and the rounding of `exact` itself.
  const double share = errors * 0x1p-24 * (1 + 0x1p-10);
  const auto inner = static_cast<float>(exact * (1 - share));
  const auto outer = static_cast<float>(exact * (1 + share));
  return {std::min(inner, outer), std::max(inner, outer)};
}

void Arithmetic::admit(const Candidates& results, Admitted& admitted) const {
  for (const float result : results) {
    if (std::isnan(result)) {
      admitted.any_nan = true;
    } else if (result == 0 && rules_.allows(Allowance::ZeroSign)) {
      admitted.add_both_zeros();
    } else {
      admitted.other_values.emplace_back(result);
    }
  }
}

bool Arithmetic::may_flush(const Interval& interval) const {
  return flushes() && interval.least <= FLT_MIN && interval.most >= -FLT_MIN;
}

}  // namespace tensorlaws
