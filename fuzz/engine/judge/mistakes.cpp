#include "engine/judge/mistakes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/tensor/float_bits.h"

namespace tensorlaws {
namespace {

struct Format {
  std::string_view name;
  int bits;
  int least_exponent;
  int most_exponent;
};

constexpr Format kTf32{"TF32", 11, -126, 127};
constexpr Format kBfloat{"bfloat16", 8, -126, 127};
constexpr Format kHalf{"half precision", 11, -14, 15};

using Rounding = double (*)(double);
constexpr Rounding kToEven = [](double number) { return std::nearbyint(number); };
constexpr auto kRoundings =
    std::to_array<Rounding>({kToEven, [](double number) { return std::trunc(number); },
                             [](double number) { return std::round(number); }});

float shortened(double number, const Format& format, Rounding round) {
  if (number == 0 || !std::isfinite(number)) return static_cast<float>(number);
  const int unit = std::max(std::ilogb(number), format.least_exponent) - format.bits + 1;
  const double rounded = std::ldexp(round(std::ldexp(number, -unit)), unit);
  const bool overflows = rounded != 0 && std::ilogb(rounded) > format.most_exponent;
  return static_cast<float>(overflows ? rounded * INFINITY : rounded);
}

float flushed(float value) { return is_subnormal(value) ? std::copysign(0.0F, value) : value; }

double exact_value(const Term& term) {
  return static_cast<double>(term.left) * term.right.value_or(1);
}

template <class Sum, class Add>
auto summed_by(Add add) {
  return [add](std::span<const Term> terms) {
    Sum sum = 0;
    for (const Term& term : terms) sum = add(sum, term);
    return static_cast<float>(sum);
  };
}

void add_order_mistakes(std::vector<Mistake>& mistakes) {
  mistakes.push_back({.cause = {"fused", "each multiply and add is fused (FMA)"},
                      .sum = summed_by<float>([](float sum, const Term& term) {
                        return std::fma(term.left, term.right.value_or(1), sum);
                      })});
  mistakes.push_back({{"reversed", "the terms are summed in reverse order"},
                      [](Terms& terms) { std::ranges::reverse(terms); },
                      sum_in_order});
  const Cause wide{"wide", "the sum is kept in double precision"};
  mistakes.push_back({.cause = wide, .sum = summed_by<double>([](double sum, const Term& term) {
                                       return sum + value_of(term);
                                     })});
  mistakes.push_back({.cause = wide, .sum = summed_by<double>([](double sum, const Term& term) {
                                       return sum + exact_value(term);
                                     })});
}

void add_flushing(std::vector<Mistake>& mistakes) {
  const Cause cause{"flushed", "subnormals are flushed to zero"};
  const auto operands = [](Terms& terms) {
    for (Term& term : terms) term = {term.k, flushed(term.left), flushed(term.right.value_or(1))};
  };
  const auto results = summed_by<float>(
      [](float sum, const Term& term) { return flushed(sum + flushed(value_of(term))); });
  const auto fused_results = summed_by<float>([](float sum, const Term& term) {
    return flushed(std::fma(term.left, term.right.value_or(1), sum));
  });
  mistakes.push_back({cause, operands});
  mistakes.push_back({cause, operands, results});
  mistakes.push_back({cause, operands, fused_results, "fused"});
  mistakes.push_back({.cause = cause, .sum = results});
}

void add_short_operands(const Format& format, std::vector<Mistake>& mistakes) {
  const Cause cause{fmt::format("{} operands", format.name),
                    fmt::format("operands are shortened to {}", format.name), true};
  for (const Rounding round : kRoundings) {
    for (const auto& [left, right] : {std::pair(true, true), {true, false}, {false, true}}) {
      mistakes.push_back({cause, [=](Terms& terms) {
                            for (Term& term : terms) {
                              if (left) term.left = shortened(term.left, format, round);
                              if (right && term.right)
                                term.right = shortened(*term.right, format, round);
                            }
                          }});
    }
  }
}

void add_short_sums(const Format& format, std::vector<Mistake>& mistakes) {
  const Cause cause{fmt::format("{} sum", format.name),
                    fmt::format("the sum is kept in {}", format.name), true};
  for (const bool short_terms : {false, true}) {
    mistakes.push_back(
        {.cause = cause, .sum = summed_by<float>([=](float sum, const Term& term) {
                           const float value = value_of(term);
                           return shortened(
                               sum + (short_terms ? shortened(value, format, kToEven) : value),
                               format, kToEven);
                         })});
  }
}

}  // namespace

float sum_in_order(std::span<const Term> terms) {
  float sum = 0;
  for (const Term& term : terms) sum += value_of(term);
  return sum;
}

std::vector<Mistake> arithmetic_mistakes(const CellTypes& types) {
  std::vector<Mistake> mistakes;
  add_order_mistakes(mistakes);
  add_flushing(mistakes);
  if (!is_narrow(types.left) || !is_narrow(types.right)) add_short_operands(kTf32, mistakes);
  if (types.has_narrow()) return mistakes;
  for (const Format& format : {kBfloat, kHalf}) add_short_operands(format, mistakes);
  for (const Format& format : {kHalf, kBfloat}) add_short_sums(format, mistakes);
  return mistakes;
}

std::vector<RoundedResult> rounded_results() {
  std::vector<RoundedResult> mistakes;
  for (const Format& format : {kHalf, kBfloat}) {
    const Cause cause{fmt::format("{} result", format.name),
                      fmt::format("the result is rounded to {}", format.name), true};
    for (const Rounding round : kRoundings) {
      mistakes.push_back({cause, [=](float value) { return shortened(value, format, round); }});
    }
  }
  return mistakes;
}

}  // namespace tensorlaws
