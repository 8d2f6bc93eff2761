#include "engine/spec/arithmetic.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {

Candidates Arithmetic::read(float value) const {
  if (flushes() && is_subnormal(value)) return {value, 0.0F, -0.0F};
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
  Candidates values = each_pair(left, right, std::divides());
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

void Arithmetic::add_function_value(double exact, Candidates& values) const {
  add_rounded(exact, values);
  if (rules_.order == Order::Exact || exact == 0 || !std::isfinite(exact)) return;
  const double reach = std::ldexp(kFunctionUlps, std::max(std::ilogb(exact), -126) - 23);
  // An error does not change the sign.
  const auto least = static_cast<float>(std::max(std::abs(exact) - reach, 0.0));
  const auto most = static_cast<float>(std::abs(exact) + reach);
  for (std::uint32_t bits = bits_of(least); bits <= bits_of(most); ++bits) {
    add_rounded(std::copysign(float_of(bits), exact), values);
  }
}

Candidates Arithmetic::exp(const Candidates& values) const {
  Candidates results;
  for (const double value : values) {
    // Only -inf has a true zero, whatever a double can hold.
    add_function_value(std::isfinite(value) ? std::max(std::exp(value), DBL_MIN) : std::exp(value),
                       results);
  }
  return results;
}

Candidates Arithmetic::log(const Candidates& values) const {
  Candidates results;
  for (const double value : values) add_function_value(std::log(value), results);
  return results;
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
