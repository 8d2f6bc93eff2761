// What the rules admit of the elementwise formulas.
#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <numbers>

#include "engine/generate/data.h"
#include "engine/judge/specified.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

struct Cell {
  std::string_view op;
  float left;
  float right = 1;
  /// The op's scale, count or rate.
  float scalar = 1;

  /// `options` is "any" and allowances.
  bool admits(float got, std::initializer_list<std::string_view> options) const {
    Rules rules;
    for (const std::string_view option : options) {
      option == "any" ? void(rules.order = Order::Any) : rules.allow(option);
    }
    return admitted(rules).rule(got) != Ruling::Wrong;
  }

  Admitted admitted(const Rules& rules) const {
    Case test{{.op = built_in_ops().named(op),
               .inputs = {{Dims{}, Values{left}}, {Dims{}, Values{right}}}}};
    for (const auto& [name, type] : test.request.op->signature().parameters) {
      test.request.arguments.emplace(name,
                                     type == ParameterType::Scalar ? Argument(scalar) : false);
    }
    return Specified(test.request).output().admitted(0, rules);
  }
};

float ulps_from(float value, int ulps) { return float_of(bits_of(value) + ulps); }

TEST_CASE("any order admits every usual form of a compound formula") {
  const auto property = [](Choices& choices) {
    const float l = draw_value(choices);
    const float r = draw_value(choices);
    const float s = draw_value(choices);
    const double wide = l;
    const auto ensure_all = [&](std::string_view op, std::initializer_list<double> forms,
                                std::string_view allowance = "any") {
      for (const double form : forms) {
        if (Cell{op, l, r, s}.admits(static_cast<float>(form), {"any", allowance})) continue;
        falsified(fmt::format("{} of {}, {} and {} is {}", op, show(l), show(r), show(s), form));
      }
    };
    ensure_all("mse_grad", {s * r * l, s * l * r, l * r * s, wide * r * s});
    ensure_all("descend", {l - s * r, std::fma(-s, r, l), wide - static_cast<double>(s) * r});
    const float e = std::exp(r);
    ensure_all("softmax_grad",
               {e * (l / s), e * l / s, e / s * l, std::exp(static_cast<double>(r)) * l / s});
    ensure_all("softmax_grad", {e * (l * (1 / s)), e * l * (1 / s), e * (1 / s) * l},
               "reciprocal-divide");
    const double power = std::exp(static_cast<double>(r));
    ensure_all("softmax_grad", {power * (l / s), e * wide / s, static_cast<float>(power * l) / s});
    ensure_all("divide", {l / r, l * (1 / r)}, "reciprocal-divide");
    ensure_all("exp_left", {std::exp(l)});
    ensure_all("log_left", {std::log(l)});
  };
  for_all(property, 40);
}

TEST_CASE("any order leaves single operations exact and the others within a few ulp") {
  for (const char* op :
       {"add", "sub", "mul", "divide", "one_hot_grad", "keep_left", "negate_left"}) {
    CAPTURE(op);
    const Cell cell{op, 3, 1, 7};
    int admitted = 0;
    for (const float near : {4.0F, 2.0F, 3.0F, -3.0F, -3.0F / 7}) {
      for (const int ulps : {-1, 0, 1})
        admitted += cell.admits(ulps_from(near, ulps), {"any"}) ? 1 : 0;
    }
    CHECK(admitted == 1);
  }
  const auto reach = [](const Cell& cell, float value) {
    int ulps = 0;
    while (cell.admits(ulps_from(value, ulps + 1), {"any"})) ++ulps;
    return ulps;
  };
  CHECK(reach({"exp_left", 1}, std::exp(1.0F)) == 4);
  CHECK(reach({"log_left", 3}, std::log(3.0F)) == 4);
  CHECK(reach({"mse_grad", 1.25F, 1.25F, 1.25F}, 1.953125F) == 1);
  CHECK(reach({"softmax_grad", 1, 0, 1}, 1) == 5);
  CHECK(reach({"descend", 5, 2, 1}, 3) == 0);
  CHECK(!Cell{"exp_left", 1}.admits(ulps_from(std::exp(1.0F), 1), {"zero-sign"}));
  CHECK(Cell{"exp_left", -1e6F}.admits(FLT_TRUE_MIN, {"any"}));
  CHECK(!Cell{"exp_left", -INFINITY}.admits(FLT_TRUE_MIN, {"any"}));
  CHECK(!Cell{"exp_left", 200}.admits(FLT_MAX, {"any"}));
  CHECK(!Cell{"exp_left", -200}.admits(-FLT_TRUE_MIN, {"any"}));
  CHECK(!Cell{"log_left", 1}.admits(FLT_TRUE_MIN, {"any"}));
  CHECK(!Cell{"log_left", 0}.admits(-FLT_MAX, {"any"}));
}

TEST_CASE("the interval around a value is read from what is admitted") {
  const auto around = [](const Cell& cell, float value, const Rules& rules) {
    const std::optional<Interval> interval = cell.admitted(rules).interval_around(value);
    return interval ? Values{interval->least, interval->most} : Values{};
  };
  const float e = std::exp(1.0F);
  Rules flush;
  flush.allow(Allowance::FlushSubnormals);
  CHECK(around({"exp_left", 1}, e, {Order::Any}) == Values{ulps_from(e, -4), ulps_from(e, 4)});
  CHECK(around({"exp_left", 1}, e, {}).empty());
  CHECK(around({"descend", 5, 2, 1}, 3, {Order::Any}).empty());
  CHECK(around({"descend", 2, 2, 1}, 0, {Order::Any}) == Values{0, 0});
  // It admits zero too, but nothing in between.
  CHECK(around({"mul", 0x1p-130F, 0x1p100F}, 0x1p-30F, flush).empty());
}

/// NVIDIA's fast instructions, each with an error up to its documented bound.
class FastMath {
 public:
  explicit FastMath(Choices& choices) : choices_(choices), flushes_(choices.one_in(2)) {}

  float read(float value) const {
    return flushes_ && is_subnormal(value) ? std::copysign(0.0F, value) : value;
  }

  /// ex2.approx(x * log2(e)). Without flushing, a subnormal result is the square of a normal one.
  float exp(float x) {
    const float power = read(x) * std::numbers::log2e_v<float>;
    if (flushes_ || !(power < -126)) return read(off(std::exp2(double{power}), 2));
    const float root = off(std::exp2(power / 2.0), 2);
    return root * root;
  }

  /// lg2.approx(x) * ln(2).
  float log(float x) {
    const double exact = std::log2(double{read(x)});
    const double error =
        0x1p-22 * choices_.pick({-1, 0, 1}) * (x > 0.5 && x < 2 ? 1 : std::abs(exact));
    return static_cast<float>(std::isfinite(exact) ? exact + error : exact) *
           std::numbers::ln2_v<float>;
  }

  /// div.full, or div.approx, whose reciprocal is flushed.
  float divide(float x, float y) {
    x = read(x);
    y = read(y);
    if (std::abs(y) > 0x1p126F && choices_.one_in(2)) return x * std::copysign(0.0F, y);
    return read(off(double{x} / y, 2));
  }

 private:
  float off(double exact, int ulps) {
    const auto nearest = static_cast<float>(exact);
    if (!std::isnormal(nearest)) return nearest;
    const int by = choices_.pick({-ulps, ulps, 0, 1, -1});
    return float_of(std::min(bits_of(std::abs(nearest)) + by, kInfinityBits) |
                    (bits_of(nearest) & kSignBit));
  }

  Choices& choices_;
  bool flushes_;
};

TEST_CASE("the allowance gpu admits the fast exp and log and division of a GPU") {
  const auto property = [](Choices& choices) {
    const auto draw = [&](std::string_view borders) {
      return choices.one_in(2)
                 ? draw_value(choices)
                 : value_function(borders).value(choices.below(kValueBits), DType::Float32);
    };
    const float x = draw("exp-borders");
    const float y = draw("log-borders");
    const float z = draw("log-borders");
    FastMath math(choices);
    ENSURE(Cell{"exp_left", x}.admits(math.exp(x), {"any", "gpu"}));
    ENSURE(Cell{"log_left", y}.admits(math.log(y), {"any", "gpu"}));
    ENSURE(Cell{"divide", y, z}.admits(math.divide(y, z), {"any", "gpu"}));
    ENSURE(Cell{"one_hot_grad", y, 1, z}.admits(-math.divide(y, z), {"any", "gpu"}));
    const Cell softmax{"softmax_grad", y, x, z};
    ENSURE(softmax.admits(math.read(math.exp(x) * math.divide(y, z)), {"any", "gpu"}));
    ENSURE(softmax.admits(math.divide(math.exp(x) * math.read(y), z), {"any", "gpu"}));
  };
  for_all(property, 40);
}

TEST_CASE("approximate math has bounds of its own") {
  const float e = std::exp(1.0F);
  CHECK(Cell{"exp_left", 1}.admits(ulps_from(e, 7), {"gpu"}));
  CHECK(!Cell{"exp_left", 1}.admits(ulps_from(e, 11), {"any", "gpu"}));
  CHECK(Cell{"exp_left", 80}.admits(ulps_from(std::exp(80.0F), 90), {"gpu"}));
  CHECK(!Cell{"exp_left", 80}.admits(ulps_from(std::exp(80.0F), 220), {"any", "gpu"}));
  CHECK(!Cell{"exp_left", -INFINITY}.admits(FLT_TRUE_MIN, {"any", "gpu"}));
  CHECK(Cell{"log_left", 1}.admits(0x1p-22F, {"gpu"}));
  CHECK(!Cell{"log_left", 1}.admits(0x1p-20F, {"any", "gpu"}));
  CHECK(!Cell{"divide", 5, 3}.admits(ulps_from(5.0F / 3, 5), {"any", "gpu"}));
  CHECK(!Cell{"mul", 5, 3}.admits(ulps_from(15, 1), {"any", "gpu"}));
}

TEST_CASE("each allowance loosens its one thing in a formula") {
  const std::vector<std::tuple<Cell, float, std::string_view>> examples{
      {{"relu_left", -0.0F}, 0, "zero-sign"},
      {{"mul", 0x1p-130F, 0x1p100F}, 0, "flush-subnormals"},
      {{"mul", 0x1p-70F, 0x1p-70F}, 0, "flush-subnormals"},
      {{"add", 0x1p-125F, 0x1p-127F}, 0x1p-125F, "flush-subnormals"},
      {{"relu_backward", FLT_TRUE_MIN, 5}, 0, "flush-subnormals"},
      {{"relu_left", -FLT_TRUE_MIN}, -FLT_TRUE_MIN, "flush-subnormals"},
      {{"log_left", FLT_TRUE_MIN}, -INFINITY, "flush-subnormals"},
      {{"divide", 5, 3}, 5 * (1.0F / 3), "reciprocal-divide"},
      {{"one_hot_grad", 5, 1, 3}, -5 * (1.0F / 3), "reciprocal-divide"},
  };
  for (const auto& [cell, got, needed] : examples) {
    CAPTURE(cell.op, got);
    CHECK(!cell.admits(got, {"any"}));
    for (const Allowance allowance : kAllowances) {
      // An approximate division covers a reciprocal's small error.
      if (allowance == Allowance::ApproximateMath && needed == "reciprocal-divide") continue;
      CHECK(cell.admits(got, {name(allowance)}) == (name(allowance) == needed));
    }
  }
  CHECK(!Cell{"keep_left", FLT_MIN}.admits(0, {"flush-subnormals"}));
  CHECK(!Cell{"keep_left", float_of(0x7FC00001)}.admits(NAN, {"any", "flush-subnormals"}));
  CHECK(!Cell{"divide", 5, 3}.admits(ulps_from(5.0F / 3, 4), {"reciprocal-divide"}));
}

}  // namespace
}  // namespace tensorlaws::testing
