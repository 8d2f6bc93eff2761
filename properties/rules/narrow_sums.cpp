// Each allowance for narrow types admits the arithmetic that it stands for, and is needed for it.
#include <algorithm>
#include <cmath>

#include "engine/generate/data.h"
#include "engine/judge/narrow_sums.h"
#include "rules/units.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using enum DType;

Rules any_order_with(std::initializer_list<std::string_view> allowances) {
  Rules rules{Order::Any};
  for (const std::string_view allowance : allowances) rules.allow(allowance);
  return rules;
}

/// Finite values, often at the bottom or the top of their type's range.
std::vector<float> draw_factors(Choices& choices, DType type, std::size_t count) {
  const FloatFormat& format = format_of(type);
  Seeded seeded{std::string(draw_value_class(choices).name), choices.below(kSeeds)};
  if (choices.one_in(2)) {
    seeded.function = choices.pick({kOddFunction, kPositiveOddFunction});
    seeded.bits = static_cast<int>(choices.between(1, format.precision()));
    seeded.one_in = choices.pick({1, 1, 3, 20});
  }
  const int least = format.least_exponent();
  seeded.scale = choices.pick({0, 0, 0, least, least / 2, format.most_exponent() - 1});
  const SeededValues source(seeded, type);
  std::vector<float> values(count);
  for (std::size_t at = 0; at < count; ++at)
    values[at] = std::isfinite(source(at)) ? source(at) : 1;
  return values;
}

std::vector<Term> draw_products(Choices& choices, const CellTypes& types) {
  const std::size_t count = choices.between(1, choices.pick({2, 4, 12, 40, 300}));
  const std::vector<float> left = draw_factors(choices, types.left, count);
  const std::vector<float> right = draw_factors(choices, types.right, count);
  std::vector<Term> terms(count);
  for (std::size_t k = 0; k < count; ++k) terms[k] = {k, left[k], right[k]};
  return terms;
}

Ruling ruling_on(float sum, std::span<const Term> terms, const Rules& rules,
                 const CellTypes& types) {
  return stored(admit_in_any_order(terms, rules, types), types, rules).rule(types.stored(sum));
}

using Summing = std::function<float(std::vector<Term>, const CellTypes&, Choices&)>;

/// `fitting` never rejects the sum and mostly decides it. `too_strict` rejects some.
void require_fit(const std::vector<CellTypes>& all_types, const Summing& sum_of,
                 const Rules& fitting, const Rules& too_strict) {
  int tried = 0;
  int decided = 0;
  const auto draw_and_rule = [&](Choices& choices, const Rules& rules) {
    const CellTypes types = choices.pick(all_types);
    const std::vector<Term> terms = draw_products(choices, types);
    return ruling_on(sum_of(terms, types, choices), terms, rules, types);
  };
  const auto property = [&](Choices& choices) {
    const Ruling ruling = draw_and_rule(choices, fitting);
    ENSURE(ruling != Ruling::Wrong);
    ++tried;
    decided += ruling == Ruling::Right ? 1 : 0;
  };
  for_all(property, 40);
  CHECK(3 * decided > tried);
  // Such sums can be rare, so this search depends on neither the run's count nor its seed.
  bool rejected = false;
  for (std::uint64_t number = 0; number < 1'000'000 && !rejected; ++number) {
    SeededChoices choices(0, number);
    rejected = draw_and_rule(choices, too_strict) == Ruling::Wrong;
  }
  CHECK(rejected);
}

Summing on(const Unit& unit) {
  return [unit](const std::vector<Term>& terms, const CellTypes& types, Choices& /*choices*/) {
    return unit(terms, format_of(types.left).least_exponent());
  };
}

const std::vector<CellTypes> kHalves{{Float16, Float16, Float32},
                                     {BFloat16, BFloat16, Float32},
                                     {Float16, Float16, Float16},
                                     {BFloat16, BFloat16, BFloat16}};
const std::vector<CellTypes> kBfloats{{BFloat16, BFloat16, Float32},
                                      {BFloat16, BFloat16, BFloat16}};
const std::vector<CellTypes> kEights{{Float8E4M3, Float8E4M3, Float32},
                                     {Float8E5M2, Float8E5M2, Float32},
                                     {Float8E4M3, Float8E4M3, Float8E4M3},
                                     {Float8E5M2, Float8E5M2, Float8E4M3, Overflow::Saturate}};

TEST_CASE("the allowance gpu admits the matrix units of Ampere and Hopper") {
  for (const Unit& unit : {nvidia_unit(4, 23), nvidia_unit(8, 24), nvidia_unit(16, 25)}) {
    require_fit(kHalves, on(unit), any_order_with({"gpu"}), any_order_with({"flush-subnormals"}));
    require_fit(kHalves, on(unit), any_order_with({"matrix-unit"}), any_order_with({}));
  }
}

TEST_CASE("the allowance gpu admits the matrix units of CDNA2 and CDNA3") {
  require_fit(kHalves, on(cdna2_unit), any_order_with({"gpu"}), any_order_with({"matrix-unit"}));
  require_fit(kHalves, on(cdna3_unit), any_order_with({"gpu"}),
              any_order_with({"flush-subnormals"}));
}

TEST_CASE("the short float8 sums of Ada and Hopper need an allowance of their own") {
  for (const Unit& unit : {nvidia_unit(16, 13, 13), nvidia_unit(32, 13, 13)}) {
    require_fit(kEights, on(unit), any_order_with({"float8-sums"}), any_order_with({"gpu"}));
  }
}

TEST_CASE("flushing admits AMX and with matrix-unit also BFDOT") {
  require_fit(kBfloats, on(amx_unit), any_order_with({"flush-subnormals"}), any_order_with({}));
  require_fit(kBfloats, on(amx_unit), any_order_with({"flush-narrow"}), any_order_with({}));
  require_fit(kBfloats, on(bfdot_unit), any_order_with({"flush-subnormals", "matrix-unit"}),
              any_order_with({"matrix-unit"}));
}

TEST_CASE("tf32 admits a matrix unit that cuts its operands and aligns subnormals as normal") {
  const auto sum_of = [](std::vector<Term> terms, const CellTypes& /*types*/, Choices& choices) {
    const auto cut = [](float value) { return float_of(bits_of(value) & ~0x1FFFU); };
    for (Term& term : terms) term = {term.k, cut(term.left), cut(*term.right)};
    return choices.pick({nvidia_unit(4, 24), nvidia_unit(8, 25), Unit(cdna3_unit)})(terms, -126);
  };
  require_fit({{}}, sum_of, any_order_with({"tf32"}), any_order_with({"gpu"}));

  const std::vector<Term> witness{{0, 0x1p-136F, 0x1p120F}, {1, 0x1.004p0F, 0x1.004p-16F}};
  CHECK(bits_of(nvidia_unit(8, 25)(witness, -126)) == 0x38002000);
  CHECK(ruling_on(float_of(0x38002000), witness, any_order_with({"tf32"}), {}) == Ruling::Right);
}

TEST_CASE("the allowance gpu admits atomic additions that flush") {
  const auto sum_of = [](const std::vector<Term>& terms, const CellTypes& /*types*/,
                         Choices& choices) {
    const auto flushed = [](float value) { return is_subnormal(value) ? 0 : value; };
    std::vector<float> addends(terms.size());
    std::ranges::transform(terms, addends.begin(), value_of);
    SeededChoices order(choices.below(kSeeds), 0);
    for (std::size_t at = 1; at < addends.size(); ++at)
      std::swap(addends[at], addends[order.below(at + 1)]);
    float sum = 0;
    for (const float addend : addends) sum = flushed(sum + flushed(addend));
    return sum;
  };
  require_fit({{}, kBfloats.front()}, sum_of, any_order_with({"gpu"}), any_order_with({}));
}

const std::vector<CellTypes> kNarrowOutputs{
    {Float16, Float16, Float16}, {BFloat16, BFloat16, BFloat16}, {Float32, Float32, Float16}};

TEST_CASE("narrow-accumulator admits chains and lanes and trees in the output's type") {
  const auto sum_of = [](const std::vector<Term>& terms, const CellTypes& types, Choices& choices) {
    return choices.pick(accumulators_of(types.out))(terms).value().exact.value().as_float();
  };
  require_fit(kNarrowOutputs, sum_of, any_order_with({"narrow-accumulator"}),
              any_order_with({"gpu"}));
}

TEST_CASE("split-k admits partial sums in the output's type") {
  const auto sum_of = [](const std::vector<Term>& terms, const CellTypes& types, Choices& choices) {
    const std::size_t length =
        choices.pick<std::size_t>({16, 64, (terms.size() + 1) / 2, (terms.size() + 7) / 8});
    float total = 0;
    float part = 0;
    for (std::size_t at = 0; at < terms.size(); ++at) {
      part += value_of(terms[at]);
      if ((at + 1) % length != 0 && at + 1 < terms.size()) continue;
      total = round_to(types.out, total + round_to(types.out, std::exchange(part, 0)));
    }
    return total;
  };
  require_fit(kNarrowOutputs, sum_of, any_order_with({"split-k"}), any_order_with({"gpu"}));
}

TEST_CASE("narrow-operands admits rounding one operand to the other's type") {
  const auto sum_of = [](const std::vector<Term>& terms, const CellTypes& types,
                         Choices& /*choices*/) {
    float sum = 0;
    for (const Term& term : terms) sum += round_to(types.right, term.left) * *term.right;
    return sum;
  };
  require_fit(
      {{Float32, Float16, Float32}, {Float32, BFloat16, Float32}, {Float16, Float8E4M3, Float16}},
      sum_of, any_order_with({"narrow-operands"}), any_order_with({"gpu"}));
}

TEST_CASE("flush-narrow admits the flushing of a narrow type's subnormals") {
  const auto sum_of = [](const std::vector<Term>& terms, const CellTypes& types,
                         Choices& /*choices*/) {
    const auto flushed = [](float value, DType type) {
      return is_narrow(type) && is_subnormal(value, type) ? 0 : value;
    };
    float sum = 0;
    for (const Term& term : terms)
      sum += flushed(term.left, types.left) * flushed(*term.right, types.right);
    return flushed(sum, types.out);
  };
  require_fit(kHalves, sum_of, any_order_with({"flush-narrow"}),
              any_order_with({"flush-subnormals"}));
}

}  // namespace
}  // namespace tensorlaws::testing
