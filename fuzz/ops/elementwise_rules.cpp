// Which words beside the specified one each elementwise formula may give. See docs/judging.md.
#include <algorithm>
#include <array>
#include <cmath>

#include "case/word.h"
#include "ops/elementwise.h"
#include "rule/arithmetic.h"
#include "rule/fold.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws {
namespace {

namespace spec = oracle::elementwise;

Words negated(Words words) {
  for (float& word : words) word = -word;
  return words;
}

class Formula {
 public:
  Formula(const spec::Operation& operation, float left, float right, const Rules& rules)
      : operation_(operation), left_(left), right_(right), rules_(rules), math_(rules) {}

  Ruling rule(float got) const {
    using enum spec::Kind;
    const auto one_of = [&](const Words& words) {
      return Ruling::right_if(math_.holds(words, got));
    };
    switch (operation_.kind) {
      case Mul: return one_of(math_.mul(left(), right()));
      case Divide: return one_of(math_.div(left(), right()));
      case ExpLeft: return one_of(math_.exp(left()));
      case LogLeft: return one_of(math_.log(left()));
      case OneHotGrad: return one_of(right_ == 1 ? negated(math_.div(left(), count())) : Words{0});
      case MseGrad: return mse_grad(got);
      case SoftmaxGrad: return softmax_grad(got);
      case Descend: return descend(got);
      default: return plain(got);
    }
  }

 private:
  Words left() const { return math_.read(left_); }
  Words right() const { return math_.read(right_); }
  Words count() const { return math_.read(operation_.count); }
  bool is_any() const { return rules_.order == Order::Any; }

  /// One exact step, or a choice between words. Only flushing can change it.
  Ruling plain(float got) const {
    if (std::isnan(got) && oracle::elementwise_laws::copies(operation_.kind)) {
      return {Ruling::Is::Wrong};
    }
    Words words;
    for (const float one : left()) {
      for (const float other : right()) {
        std::ranges::copy(math_.read(spec::scalar(operation_, one, other)),
                          std::back_inserter(words));
      }
    }
    // The comparison may see a zero where the copy does not.
    if (operation_.kind == spec::Kind::ReluLeft && left().size() > 1) words.push_back(left_);
    return Ruling::right_if(math_.holds(words, got));
  }

  /// Under `any`: within the bound, or what one of the groupings gives, since a step of it may
  /// overflow or underflow.
  template <class Groupings>
  Ruling compound(double exact, int errors, const Groupings& groupings, float got) const {
    const Range bound = math_.around(exact, errors);
    if (math_.holds(bound, got) || (std::isnan(exact) && std::isnan(got))) {
      return {Ruling::Is::Right};
    }
    const bool right = std::ranges::any_of(groupings(), [&](const Words& words) {
      return math_.holds(words, got) || (got == 0 && math_.holds(words, -got));
    });
    return {Ruling::right_if(right).is, std::isnan(exact) ? std::nullopt : std::optional(bound)};
  }

  Ruling mse_grad(float got) const {
    const Words scale = math_.read(operation_.scale);
    const auto specified = [&] { return math_.mul(math_.mul(scale, right()), left()); };
    if (!is_any()) return Ruling::right_if(math_.holds(specified(), got));
    const auto groupings = [&] {
      return std::array{specified(), math_.mul(math_.mul(scale, left()), right()),
                        math_.mul(math_.mul(left(), right()), scale)};
    };
    return compound(static_cast<double>(operation_.scale) * right_ * left_, 1, groupings, got);
  }

  Ruling softmax_grad(float got) const {
    const auto specified = [&] {
      Words sums = negated(math_.div(left(), count()));
      for (float& sum : sums) sum = operation_.single ? sum : sum + 0.0F;
      return negated(math_.mul(math_.exp(right()), sums));
    };
    if (!is_any()) return Ruling::right_if(math_.holds(specified(), got));
    const auto groupings = [&] {
      const Words power = math_.exp(right());
      return std::array{specified(), math_.div(math_.mul(power, left()), count()),
                        math_.mul(math_.div(power, count()), left())};
    };
    // An ulp is at most 2 * 2^-24. Then exp's own rounding and one more; a reciprocal adds 1.5 ulp
    // and a rounding.
    const int errors = 2 * kFunctionUlps + 2 + (rules_.allows(Allowance::ReciprocalDivide) ? 4 : 0);
    const double power = std::exp(static_cast<double>(right_));
    Ruling ruling = compound(power * left_ / operation_.count, errors, groupings, got);
    if (ruling.is_right()) return ruling;

    // The first step may leave the range of floats, while the others are wider and do not.
    const auto goes_on_from = [&](const Words& first_step, double rest) {
      return std::ranges::any_of(first_step, [&](float word) {
        const double exact = word * rest;
        return !std::isnormal(word) &&
               (std::isnan(exact) ? std::isnan(got)
                                  : math_.holds(math_.around(exact, errors), got));
      });
    };
    const double divisor = operation_.count;
    if (goes_on_from(math_.exp(right()), left_ / divisor) ||
        goes_on_from(math_.div(left(), count()), power) ||
        goes_on_from(math_.read(static_cast<float>(power * left_)), 1 / divisor) ||
        goes_on_from(math_.read(static_cast<float>(power / divisor)), left_)) {
      ruling.is = Ruling::Is::Right;
    }
    return ruling;
  }

  Ruling descend(float got) const {
    if (!is_any()) {
      const Words step = math_.mul(math_.read(operation_.lr), right());
      return Ruling::right_if(math_.holds(math_.sub(left(), step), got));
    }
    // The first term is no product, so tf32 does not apply.
    return rule_in_any_order(std::array{Term{0, left_}, Term{1, -operation_.lr, right_}}, got,
                             rules_);
  }

  const spec::Operation& operation_;
  float left_;
  float right_;
  const Rules& rules_;
  Arithmetic math_;
};

}  // namespace

Ruling rule_on_formula(const spec::Operation& operation, float left, float right, float got,
                       const Rules& rules) {
  return Formula(operation, left, right, rules).rule(got);
}

}  // namespace tensorlaws
