// The rule for a sum in any order rejects no valid order, and lets no small mistake through.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "engine/generate/data.h"
#include "engine/spec/sums.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using Terms = std::vector<Term>;
using enum Ruling;

constexpr Rules kAny{Order::Any};

Rules any_with(Allowance allowance) {
  Rules rules = kAny;
  rules.allow(allowance);
  return rules;
}

Terms draw_terms(Choices& choices) {
  // Exponents near those at which products and sums underflow and overflow.
  const int exponent = choices.pick({0, 0, 0, -63, -70, -75, 60, 63, -126, 124});
  const bool products = !choices.one_in(4);
  const auto source = [&](bool scaled) {
    Seeded seeded{std::string(draw_value_class(choices).name), choices.below(kSeeds)};
    if (choices.one_in(2)) {
      seeded.function = choices.pick({kOddFunction, kPositiveOddFunction});
      seeded.bits = static_cast<int>(choices.between(1, 24));
      seeded.one_in = choices.pick({1, 1, 3, 20});
    }
    return [values = SeededValues(seeded), by = scaled ? exponent : 0](std::uint64_t k) {
      return std::ldexp(values(k), by);
    };
  };
  const auto left = source(true);
  const auto right = source(std::abs(exponent) < 100);
  Terms terms(choices.between(0, choices.pick({2, 4, 12, 40, 300})));
  for (std::uint64_t k = 0; k < terms.size(); ++k) {
    terms[k] = {k, left(k), products ? std::optional(right(k)) : std::nullopt};
  }
  return terms;
}

/// What a machine does to an operand, and to a result. Each use may differ.
struct Machine {
  std::function<float(float)> read = [](float value) { return value; };
  std::function<float(long double)> round = [](long double exact) {
    return static_cast<float>(exact);
  };
  bool is_plain = true;
};

/// Sums as some kernel might: a random tree, whose leaves are chains that may be fused or wide.
float sum_somehow(std::span<const Term> terms, const Machine& machine, Choices& choices) {
  if (terms.size() > 1 && !choices.one_in(3)) {
    const std::size_t cut = choices.pick({terms.size() / 2, choices.between(1, terms.size() - 1)});
    const long double first = sum_somehow(terms.first(cut), machine, choices);
    return machine.round(first + sum_somehow(terms.subspan(cut), machine, choices));
  }
  const std::size_t way = choices.below(5);
  float sum = choices.pick({0.0F, -0.0F});
  double wide = 0;
  for (const Term& term : terms) {
    const float left = machine.read(term.left);
    const float right = machine.read(term.right.value_or(1));
    const long double product = static_cast<long double>(left) * right;
    if (way == 0 && machine.is_plain) {
      sum = std::fma(left, right, sum);
    } else if (way <= 2) {
      sum = machine.round(sum + (way == 2 ? machine.round(product) : product));
    } else {
      wide += static_cast<double>(way == 3 ? product : machine.round(product));
    }
  }
  return way <= 2 ? sum : machine.round(wide);
}

void require_soundness(const Rules& rules, const std::function<Machine(Choices&)>& machine_for) {
  std::map<std::string, int> seen;
  const auto property = [&](Choices& outer) {
    Terms terms = draw_terms(outer);
    SeededChoices choices(outer.below(kSeeds), 0);
    if (rules.allows(Allowance::Tf32)) given(terms.empty() || terms[0].right);
    const Terms given_order = terms;
    for (int attempt = 0; attempt < 12; ++attempt) {
      const float got = sum_somehow(terms, machine_for(choices), choices);
      const Admitted admitted = admit_in_any_order(given_order, rules);
      const Ruling ruling = admitted.rule(got);
      ENSURE(ruling != Wrong);
      ++seen[ruling == Undecided     ? "undecided"
             : !admitted.order_proof ? "bound"
             : std::isfinite(got)    ? "exact"
                                     : "special"];
      for (std::size_t at = 1; at < terms.size(); ++at)
        std::swap(terms[at], terms[choices.below(at + 1)]);
      // The order that loses most: one sign first, from the largest down.
      if (attempt % 4 == 3 &&
          std::ranges::none_of(terms, [](const Term& t) { return std::isnan(value_of(t)); })) {
        std::ranges::sort(terms, std::greater(), value_of);
      }
    }
  };
  for_all(property, 40);
  CHECK(seen.size() == 4);
}

TEST_CASE("no permutation or tree or fusion or wider sum is rejected") {
  require_soundness(kAny, [](Choices& /*choices*/) { return Machine{}; });
}

TEST_CASE("no way of flushing subnormals is rejected where that is allowed") {
  require_soundness(any_with(Allowance::FlushSubnormals), [](Choices& choices) {
    const auto flushes = [&choices, always = choices.one_in(2)] {
      return always || choices.one_in(2);
    };
    return Machine{[=](float value) { return is_subnormal(value) && flushes() ? 0 : value; },
                   [=](long double exact) {
                     return std::abs(exact) < FLT_MIN && flushes() ? 0 : static_cast<float>(exact);
                   },
                   false};
  });
}

TEST_CASE("no way of shortening operands and cutting sums is rejected under tf32") {
  require_soundness(any_with(Allowance::Tf32), [](Choices& choices) {
    const std::uint32_t half = choices.pick({0, 0xFFF, 0x1000});
    return Machine{[=](float value) { return float_of((bits_of(value) + half) & ~0x1FFFU); },
                   [](long double exact) {
                     const auto value = static_cast<float>(exact);
                     return std::abs(value) > std::abs(exact) ? std::nextafter(value, 0.0F) : value;
                   },
                   false};
  });
}

Terms sum_of(std::initializer_list<float> values) {
  Terms terms;
  for (const float value : values) terms.push_back({terms.size(), value});
  return terms;
}

Ruling on(const Terms& terms, float got, const Rules& rules = kAny) {
  return admit_in_any_order(terms, rules).rule(got);
}

TEST_CASE("special values are demanded unless the finite terms could overflow") {
  CHECK(on(sum_of({1, NAN}), -NAN) == Right);
  CHECK(on(sum_of({1, NAN}), 1) == Wrong);
  CHECK(on({{0, 0, INFINITY}}, 0) == Wrong);
  CHECK(on(sum_of({INFINITY, -INFINITY, FLT_MAX, FLT_MAX}), INFINITY) == Wrong);
  CHECK(on(sum_of({INFINITY, 1}), INFINITY) == Right);
  for (const float got : {-INFINITY, NAN, FLT_MAX}) CHECK(on(sum_of({INFINITY, 1}), got) == Wrong);
  for (const float got : {-INFINITY, NAN, 5.0F}) {
    CHECK(on({{0, -INFINITY, 1}, {1, 0x1p127F, 2}}, got) == Undecided);
  }
  CHECK(on(sum_of({1, 1.1F}), NAN) == Wrong);
  CHECK(on({}, -0.0F) == Right);
  CHECK(on({}, FLT_TRUE_MIN) == Wrong);
}

TEST_CASE("an order-proof sum has one value and a sum just past that has a bound") {
  CHECK(on(sum_of({0x1p23F, 0x1p23F - 1, 1}), 0x1p24F) == Right);
  CHECK(on(sum_of({0x1p23F, 0x1p23F - 1, 1}), 0x1p24F - 1) == Wrong);
  // Its prefixes are exact, but another order loses the 1.
  CHECK(on(sum_of({0x1p24F, -0x1p24F, 1, 0}), 0) == Right);
  CHECK(on(sum_of({0x1p24F, -0x1p24F, 1, 0}), 10) == Wrong);
  // Each product is rounded to zero, though both are multiples of 2^-150. The bound is then wider
  // than the terms.
  CHECK(on({{0, 0x1p-75F, 0x1p-75F}, {1, 0x1p-75F, 0x1p-75F}}, 0) == Undecided);
  const Terms lone{{0, 0, 5}, {1, 1.1F, 1.3F}, {2, 7, 0}};
  CHECK(on(lone, 1.1F * 1.3F) == Right);
  CHECK(on(lone, std::nextafter(1.1F * 1.3F, 0.0F)) == Wrong);

  Terms ones(1 << 23, Term{0, 1});
  CHECK(on(ones, 0x1p23F - 1) == Wrong);
  ones[0].left = 0.1F;
  CHECK(on(ones, 0) == Undecided);
}

TEST_CASE("a bound decides nothing inside it once it is wider than the root of the squares") {
  // For n terms of one size, 2 n u S passes that root at n = 2^(46/3), which is about 41,285.
  const auto ruling_of = [](std::size_t count, float error) {
    return on(Terms(count, Term{0, 1.1F}), 1.1F * static_cast<float>(count) + error);
  };
  CHECK(ruling_of(41000, 0) == Right);
  CHECK(ruling_of(41500, 0) == Undecided);
  CHECK(ruling_of(41500, 120) == Wrong);
}

TEST_CASE("the bound is the stated one to the last bit") {
  const auto property = [](Choices& choices) {
    const Terms terms = draw_terms(choices);
    const Admitted admitted = admit_in_any_order(terms, kAny);
    const std::optional<Interval>& range = admitted.interval;
    if (!range || admitted.order_proof) return;
    long double exact = 0;
    long double magnitude = 0;
    for (const Term& term : terms) {
      exact += static_cast<long double>(term.left) * term.right.value_or(1);
      magnitude += std::abs(static_cast<long double>(term.left) * term.right.value_or(1));
    }
    const long double n = terms.size();
    const long double bound = (n * 0x1p-24L * magnitude + n * 0x1p-150L) / (1 - n * 0x1p-24L);
    ENSURE(std::nextafter(range->most, INFINITY) > exact + bound);
    ENSURE(std::nextafter(range->least, -INFINITY) < exact - bound);
    ENSURE(range->most <= exact + bound * (1 + 0x1p-23L));
    ENSURE(range->least >= exact - bound * (1 + 0x1p-23L));
  };
  for_all(property, 20);
}

TEST_CASE("the interval around a sum that may be flushed reaches zero") {
  const Admitted admitted =
      admit_in_any_order(sum_of({FLT_TRUE_MIN}), any_with(Allowance::FlushSubnormals));
  const Interval around = admitted.interval_around(FLT_TRUE_MIN).value();
  CHECK((around.least == 0 && around.most == FLT_TRUE_MIN));
}

TEST_CASE("an allowance loosens a sum only where it applies") {
  const Rules flush = any_with(Allowance::FlushSubnormals);
  CHECK(on({{0, 0x1p-130F, 0x1p100F}, {1, 0x1p-20F, 1}}, 0x1p-20F) == Wrong);
  CHECK(on({{0, 0x1p-130F, 0x1p100F}, {1, 0x1p-20F, 1}}, 0x1p-20F, flush) == Right);
  CHECK(on(sum_of({FLT_MIN}), 0, flush) == Wrong);
  CHECK(on(sum_of({0x1p23F, 1}), 0x1p23F, flush) == Wrong);
  const Rules tf32 = any_with(Allowance::Tf32);
  CHECK(on({{0, 2049, 1}}, 2048, tf32) == Right);
  CHECK(on({{0, 2047, 1}}, 2048, tf32) == Wrong);
  CHECK(on(sum_of({2049}), 2048, tf32) == Wrong);

  Rules exact;
  exact.allow(Allowance::FlushSubnormals);
  CHECK(!needs_free_order(sum_of({1, 0.1F, FLT_MIN}), exact));
  CHECK(needs_free_order(sum_of({1.5F * FLT_MIN, -FLT_MIN}), exact));
}

}  // namespace
}  // namespace tensorlaws::testing
