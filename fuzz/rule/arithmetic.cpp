#include "rule/arithmetic.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "base/f32.h"
#include "case/word.h"

namespace tensorlaws {

Words Arithmetic::read(float word) const {
  if (flushes() && is_subnormal(word)) return {word, 0.0F, -0.0F};
  return {word};
}

void Arithmetic::add_rounded(double exact, Words& words) const {
  words.push_back(static_cast<float>(exact));
  // Some machines flush before they round, and so also a value that would round up to a normal.
  if (flushes() && exact != 0 && std::abs(exact) < FLT_MIN)
    words.insert(words.end(), {0.0F, -0.0F});
}

/// A double has over twice a float's bits, so rounding one operation twice does no harm.
template <class Operation>
Words Arithmetic::each_pair(const Words& left, const Words& right,
                            const Operation& operation) const {
  Words words;
  for (const double one : left) {
    for (const double other : right) add_rounded(operation(one, other), words);
  }
  return words;
}

Words Arithmetic::sub(const Words& left, const Words& right) const {
  return each_pair(left, right, std::minus());
}

Words Arithmetic::mul(const Words& left, const Words& right) const {
  return each_pair(left, right, std::multiplies());
}

Words Arithmetic::div(const Words& left, const Words& right) const {
  Words words = each_pair(left, right, std::divides());
  if (!rules_.allows(Allowance::ReciprocalDivide)) return words;
  Words reciprocals = each_pair({1}, right, std::divides());
  // Hardware's reciprocals are good to one ulp.
  for (const float word : Words(reciprocals)) {
    if (rules_.rounded_reciprocals || !std::isfinite(word) || word == 0) continue;
    add_rounded(std::nextafter(word, -INFINITY), reciprocals);
    add_rounded(std::nextafter(word, INFINITY), reciprocals);
  }
  std::ranges::copy(mul(left, reciprocals), std::back_inserter(words));
  return words;
}

void Arithmetic::add_function_value(double exact, Words& words) const {
  add_rounded(exact, words);
  if (rules_.order == Order::Exact || exact == 0 || !std::isfinite(exact)) return;
  const double reach = std::ldexp(kFunctionUlps, std::max(std::ilogb(exact), -126) - 23);
  // An error does not change the sign.
  const auto least = static_cast<float>(std::max(std::abs(exact) - reach, 0.0));
  const auto most = static_cast<float>(std::abs(exact) + reach);
  for (std::uint32_t bits = bits_of(least); bits <= bits_of(most); ++bits) {
    add_rounded(std::copysign(word_of(bits), exact), words);
  }
}

Words Arithmetic::exp(const Words& words) const {
  Words results;
  for (const double word : words) {
    // Only -inf has a true zero, whatever a double can hold.
    add_function_value(std::isfinite(word) ? std::max(std::exp(word), DBL_MIN) : std::exp(word),
                       results);
  }
  return results;
}

Words Arithmetic::log(const Words& words) const {
  Words results;
  for (const double word : words) add_function_value(std::log(word), results);
  return results;
}

Range Arithmetic::around(double exact, int errors) const {
  // The 2^-10 covers products of errors, and the rounding of `exact` itself.
  const double share = errors * 0x1p-24 * (1 + 0x1p-10);
  const auto inner = static_cast<float>(exact * (1 - share));
  const auto outer = static_cast<float>(exact * (1 + share));
  return {std::min(inner, outer), std::max(inner, outer)};
}

bool Arithmetic::holds(const Words& words, float got) const {
  const bool any_zero = got == 0 && rules_.allows(Allowance::ZeroSign);
  return std::ranges::any_of(words, [&](float word) {
    return oracle::f32::same_result(word, got) || (any_zero && word == 0);
  });
}

bool Arithmetic::holds(const Range& range, float got) const {
  return range.holds(got) ||
         (flushes() && got == 0 && range.least <= FLT_MIN && range.most >= -FLT_MIN);
}

}  // namespace tensorlaws
