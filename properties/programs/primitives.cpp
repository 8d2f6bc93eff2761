// Each primitive's interval holds what MPFR gives for any values within its operands' intervals.
#include <mpfr.h>

#include <map>
#include <numeric>

#include "engine/spec/program/function_bounds.h"
#include "engine/spec/program/row_bounds.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

/// A number of 200 bits.
class Real {
 public:
  Real(double value = 0) {
    mpfr_init2(value_, 200);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real& other) : Real() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Real& operator=(Real other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Real() { mpfr_clear(value_); }

  using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

  Real through(Unary function) const {
    Real result;
    function(result.value_, value_, MPFR_RNDN);
    return result;
  }
  Real through(Binary function, const Real& other) const {
    Real result;
    function(result.value_, value_, other.value_, MPFR_RNDN);
    return result;
  }
  Real operator+(const Real& other) const { return through(mpfr_add, other); }
  Real operator*(const Real& other) const { return through(mpfr_mul, other); }
  Real operator/(const Real& other) const { return through(mpfr_div, other); }

  double nearest() const { return mpfr_get_d(value_, MPFR_RNDN); }

 private:
  mpfr_t value_;
};

double draw_share(Choices& choices) {
  return static_cast<double>(choices.below(1 << 20)) / ((1 << 20) - 1);
}

/// An interval, and a value in it.
struct Uncertain {
  Bounds bounds;
  double value;
};

Uncertain draw_uncertain(Choices& choices, int most_exponent = 8) {
  const int exponent = most_exponent - static_cast<int>(choices.below(choices.pick({8, 14, 40})));
  const double low = choices.one_in(10) ? 0 : std::ldexp(2 * draw_share(choices) - 1, exponent);
  const double high =
      low +
      std::ldexp(choices.pick({0.0, 0.0, 0x1p-20, 0x1p-6, 1.0}) * draw_share(choices), exponent);
  return {{low, high}, choices.pick({low, high, std::lerp(low, high, draw_share(choices))})};
}

struct UncertainRow {
  UncertainRow(Choices& choices, std::size_t length, int most_exponent) {
    while (values.size() < length) {
      const Uncertain one = draw_uncertain(choices, most_exponent);
      bounds.push_back(one.bounds);
      values.push_back(one.value);
    }
  }

  std::vector<Bounds> bounds;
  std::vector<double> values;
};

/// But for the rounding of a double.
bool encloses(const Bounds& bounds, double value) {
  return widened(bounds, {0x1p-48, 0x1p-1000}).holds(value);
}

TEST_CASE("the interval of a function holds its values and little else") {
  using enum Primitive;
  const std::map<Primitive, Real::Unary> functions{
      {Negate, mpfr_neg},     {Abs, mpfr_abs},        {Floor, mpfr_rint_floor},
      {Ceil, mpfr_rint_ceil}, {Round, mpfr_rint},     {Trunc, mpfr_rint_trunc},
      {Sqrt, mpfr_sqrt},      {Rsqrt, mpfr_rec_sqrt}, {Exp, mpfr_exp},
      {Expm1, mpfr_expm1},    {Log, mpfr_log},        {Log1p, mpfr_log1p},
      {Sin, mpfr_sin},        {Cos, mpfr_cos},        {Tanh, mpfr_tanh},
      {Erf, mpfr_erf}};
  for_all(
      [&](Choices& choices) {
        const auto op = static_cast<Primitive>(
            choices.between(std::to_underlying(Negate), std::to_underlying(Sigmoid)));
        const auto [operand, value] = draw_uncertain(choices);
        const double truth = (op == Sigmoid ? Real(1) / (Real(1) + Real(-value).through(mpfr_exp))
                                            : Real(value).through(functions.at(op)))
                                 .nearest();
        const Bounds result = bound_function(op, operand, false);
        ENSURE(result.is_known() ? encloses(result, truth) : operand.low <= 0);
        if (operand.is_point() && result.is_finite())
          ENSURE(result.high - result.low <= 17 * kUnit);
      },
      20);
}

TEST_CASE("the interval of an operation on two values holds its results") {
  using enum Primitive;
  const std::map<Primitive, Real::Binary> operations{
      {Add, mpfr_add},   {Subtract, mpfr_sub}, {Multiply, mpfr_mul}, {Divide, mpfr_div},
      {Power, mpfr_pow}, {Maximum, mpfr_max},  {Minimum, mpfr_min}};
  for_all(
      [&](Choices& choices) {
        const auto op = static_cast<Primitive>(
            choices.between(std::to_underlying(Add), std::to_underlying(Equal)));
        const bool is_same = choices.one_in(8);
        const Uncertain left = draw_uncertain(choices, 4);
        const Uncertain right = is_same ? left : draw_uncertain(choices, 4);
        const bool is_true =
            (op != Equal && left.value < right.value) || (op != Less && left.value == right.value);
        const double truth =
            op < Less ? Real(left.value).through(operations.at(op), right.value).nearest()
                      : is_true;
        const Bounds result = bound_binary(op, left.bounds, right.bounds, is_same);
        const bool may_be_undefined =
            (op == Divide && right.bounds.holds(0)) || (op == Power && left.bounds.low <= 0);
        ENSURE(result.is_known() ? encloses(result, truth) : may_be_undefined);
        if (left.bounds.is_point() && right.bounds.is_point() && result.is_known())
          ENSURE(result.is_point());
      },
      20);
}

TEST_CASE("the intervals of a softmax hold the shares of any logits within theirs") {
  for_all(
      [](Choices& choices) {
        UncertainRow logits(choices, choices.between(1, 12), choices.pick({2, 6, 12}));
        if (logits.values.size() > 1 && choices.one_in(4))
          logits.bounds[0] = {logits.values[0] = -INFINITY, -INFINITY};
        Real total;
        for (const double logit : logits.values) total = total + Real(logit).through(mpfr_exp);
        std::vector<Bounds> shares(logits.values.size());
        bound_softmax(logits.bounds, {}, {}, choices.one_in(2), kUnknown, shares);
        for (std::size_t at = 0; at < shares.size(); ++at)
          ENSURE(padded(shares[at], FLT_MIN)
                     .holds((Real(logits.values[at]).through(mpfr_exp) / total).nearest()));
        ENSURE(
            encloses(bound_log_sum_exp(logits.bounds, {}, {}), total.through(mpfr_log).nearest()));
      },
      4);
}

TEST_CASE("a share is bounded by its own worst logit against the others' best") {
  std::vector<Bounds> shares(2);
  bound_softmax(std::vector<Bounds>{{-1, 1}, {-31, -29}}, {}, {}, false, kUnknown, shares);
  // The contract has 34 units for a row of two, and 8 for a maximum of 1.
  CHECK(shares[0].low > 1 - 43 * kUnit);
  CHECK(shares[0].high < 1 + 43 * kUnit);
  CHECK(std::abs(shares[1].high / std::exp(-28) - 1) < 1e-4);
}

TEST_CASE("the intervals of sums and products hold float32 results in any order") {
  for_all(
      [](Choices& choices) {
        const std::size_t count = choices.between(1, choices.pick({3, 12, 100}));
        const UncertainRow left(choices, count, 1);
        const UncertainRow right(choices, count, 1);
        std::vector<std::size_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        for (std::size_t at = 0; at < count; ++at)
          std::swap(order[at], order[choices.between(at, count - 1)]);
        float sum = 0;
        float dot = 0;
        float product = 1;
        BoundedSum bounded;
        for (const std::size_t at : order) {
          sum += static_cast<float>(left.values[at]);
          dot += static_cast<float>(left.values[at] * right.values[at]);
          product *= static_cast<float>(left.values[at]);
          bounded.add(left.bounds[at]);
        }
        ENSURE(bounded.rounded({}).holds(sum));
        Bounds result;
        bound_matmul({left.bounds}, {right.bounds}, {1, 1, 1}, {}, {&result, 1});
        ENSURE(result.holds(dot));
        bound_running_product(left.bounds, {&result, 1});
        ENSURE(!result.is_known() || result.holds(product));
      },
      4);
}

TEST_CASE("only the terms that are not zero widen a sum") {
  BoundedSum sum;
  for (int term = 0; term < 4096; ++term) sum.add(term == 7 ? Bounds{1, 1} : Bounds{});
  CHECK(std::abs(sum.rounded({}).high - 1 - 9 * kUnit) < kUnit / 100);
}

TEST_CASE("the intervals of a sort hold the order of any values within theirs") {
  for_all(
      [](Choices& choices) {
        const UncertainRow row(choices, choices.between(1, 8), 1);
        std::vector<std::size_t> order(row.values.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {},
                          [&](std::size_t at) { return std::pair(-row.values[at], at); });
        std::vector<Bounds> values(order.size());
        std::vector<Bounds> places(order.size());
        bound_sorted(row.bounds, values);
        const bool is_stable = choices.one_in(2);
        bound_argsort(row.bounds, is_stable, places);
        for (std::size_t at = 0; at < order.size(); ++at)
          ENSURE(values[at].holds(row.values[order[at]]) &&
                 places[at].holds(static_cast<double>(order[at])));
        const Bounds first = bound_argmax(row.bounds);
        ENSURE(first.holds(
            static_cast<double>(std::ranges::max_element(row.values) - row.values.begin())));
        if (std::ranges::all_of(row.bounds, &Bounds::is_point))
          ENSURE(first.is_point() &&
                 (!is_stable || std::ranges::all_of(places, &Bounds::is_point)));
      },
      4);
}

}  // namespace
}  // namespace tensorlaws::testing
