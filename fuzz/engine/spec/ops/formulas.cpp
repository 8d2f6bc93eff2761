// Which values beside the specified one each elementwise formula may give. See
// docs/reference/judging.md.
#include <algorithm>
#include <array>
#include <cmath>

#include "engine/spec/arithmetic.h"
#include "engine/spec/ops/elementwise.h"
#include "engine/spec/sums.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws {
namespace {

using oracle::elementwise::Operation;

Candidates negated(Candidates values) {
  for (float& value : values) value = -value;
  return values;
}

/// Those of exp, then its own rounding and one more. A reciprocal adds 1.5 ulp and a rounding.
int softmax_grad_errors(float right, const Rules& rules) {
  return Arithmetic(rules).exp_errors(right) + 2 +
         (rules.allows(Allowance::ReciprocalDivide) ? 4 : 0) +
         (rules.allows(Allowance::ApproximateMath) ? 2 * kApproximateDivideUlps : 0);
}

class Formula {
 public:
  Formula(const Operation& operation, float left, float right, const Rules& rules,
          const CellTypes& types)
      : operation_(operation),
        left_(left),
        right_(right),
        rules_(rules),
        types_(types),
        math_(rules),
        copies_(oracle::elementwise_laws::copies(operation.kind)),
        admitted_(
            admit_value(oracle::elementwise::scalar(operation, left, right), copies_, rules)) {}

  Admitted admitted() && {
    using enum oracle::elementwise::Kind;
    if (operation_.kind == Matches) admit_widened_nans();
    if (rules_.is_strict()) return std::move(admitted_);
    switch (operation_.kind) {
      case Mul: admit(math_.mul(left(), right())); break;
      case Divide: admit(math_.div(left(), right())); break;
      case ExpLeft: admit_function(math_.exp(left()), &Arithmetic::approximate_exp); break;
      case LogLeft: admit_function(math_.log(left()), &Arithmetic::approximate_log); break;
      case OneHotGrad:
        admit(right_ == 1 ? negated(math_.div(left(), count())) : Candidates{0});
        break;
      case MseGrad: admit_mse_grad(); break;
      case SoftmaxGrad: admit_softmax_grad(); break;
      case Descend: admit_descend(); break;
      default: admit_single_step();
    }
    return std::move(admitted_);
  }

 private:
  Candidates left() const { return math_.read(left_, types_.left); }
  Candidates right() const { return math_.read(right_, types_.right); }
  Candidates count() const { return math_.read(operation_.count); }
  bool is_any() const { return rules_.order == Order::Any; }

  void admit(const Candidates& results) { math_.admit(results, admitted_); }

  void admit_function(const Candidates& results,
                      std::optional<Interval> (Arithmetic::*bound)(float) const) {
    admit(results);
    admitted_.interval = (math_.*bound)(left_);
  }

  /// Widening may change a NaN's bits, and differently in a vector loop and its tail. So two NaNs
  /// may match or not.
  void admit_widened_nans() {
    const bool is_widened = is_narrow(types_.left) || is_narrow(types_.right);
    if (is_widened && std::isnan(left_) && std::isnan(right_)) admit({0, 1});
  }

  /// An approximate exp lists only the ends of its bound, so what lies between the results that
  /// come from it is admitted too.
  void admit_between(Candidates results) {
    std::erase_if(results, [](float result) { return result == 0 || !std::isfinite(result); });
    if (!rules_.allows(Allowance::ApproximateMath) || results.empty()) return;
    const auto [least, most] = std::ranges::minmax(results);
    admitted_.other_intervals.push_back({least, most});
  }

  /// One exact step, or a choice between values. Only flushing can change it.
  void admit_single_step() {
    Candidates results;
    for (const float one : left()) {
      for (const float other : right()) {
        std::ranges::copy(math_.read(oracle::elementwise::scalar(operation_, one, other)),
                          std::back_inserter(results));
      }
    }
    // The comparison may see a zero where the copy does not.
    if (operation_.kind == oracle::elementwise::Kind::ReluLeft && left().size() > 1) {
      results.push_back(left_);
    }
    if (copies_) std::erase_if(results, [](float result) { return std::isnan(result); });
    admit(results);
  }

  void admit_near(double exact, int errors) {
    if (std::isnan(exact)) return admit({NAN});
    const Interval near = math_.around(exact, errors);
    admitted_.other_intervals.push_back(near);
    if (math_.may_flush(near)) admitted_.add_both_zeros();
  }

  /// Under `any`: the error bound, and what each grouping gives, since a step of it may overflow or
  /// underflow.
  void admit_several_steps(std::initializer_list<Candidates> groupings) {
    admitted_.interval = bound_formula(operation_, left_, right_, rules_);
    if (!admitted_.interval) admitted_.any_nan = true;
    if (admitted_.interval && math_.may_flush(*admitted_.interval)) admitted_.add_both_zeros();
    for (const Candidates& results : groupings) {
      admit(results);
      if (std::ranges::count(results, 0.0F) > 0) admitted_.add_both_zeros();
    }
  }

  void admit_mse_grad() {
    const Candidates scale = math_.read(operation_.scale);
    const Candidates specified = math_.mul(math_.mul(scale, right()), left());
    if (!is_any()) return admit(specified);
    admit_several_steps({specified, math_.mul(math_.mul(scale, left()), right()),
                         math_.mul(math_.mul(left(), right()), scale)});
  }

  void admit_softmax_grad() {
    const Candidates powers = math_.exp(right());
    const Candidates shares = math_.div(left(), count());
    Candidates sums = negated(shares);
    for (float& sum : sums) sum = operation_.single ? sum : sum + 0.0F;
    const Candidates specified = negated(math_.mul(powers, sums));
    admit_between(specified);
    if (!is_any()) return admit(specified);
    const int errors = softmax_grad_errors(right_, rules_);
    const double power = std::exp(static_cast<double>(right_));
    const double divisor = operation_.count;
    const Candidates divided_last = math_.div(math_.mul(powers, left()), count());
    const Candidates multiplied_last = math_.mul(math_.div(powers, count()), left());
    admit_several_steps({specified, divided_last, multiplied_last});
    admit_between(divided_last);
    admit_between(multiplied_last);

    // The first step may overflow or underflow in float, while the later ones use a wider type.
    const auto go_on_from = [&](const Candidates& first_step, double rest) {
      for (const float value : first_step) {
        if (!std::isnormal(value)) admit_near(value * rest, errors);
      }
    };
    go_on_from(powers, left_ / divisor);
    go_on_from(shares, power);
    go_on_from(math_.read(static_cast<float>(power * left_)), 1 / divisor);
    go_on_from(math_.read(static_cast<float>(power / divisor)), left_);
  }

  void admit_descend() {
    if (!is_any()) return admit(math_.sub(left(), math_.mul(math_.read(operation_.lr), right())));
    // The first term is no product, so no matrix unit applies.
    Admitted sum = admit_in_any_order(std::array{Term{0, left_}, Term{1, -operation_.lr, right_}},
                                      rules_, types_);
    sum.exact = admitted_.exact;
    sum.any_nan |= admitted_.any_nan;
    std::ranges::copy(admitted_.other_values, std::back_inserter(sum.other_values));
    admitted_ = std::move(sum);
  }

  const Operation& operation_;
  float left_;
  float right_;
  const Rules& rules_;
  const CellTypes& types_;
  Arithmetic math_;
  bool copies_;
  Admitted admitted_;
};

}  // namespace

std::optional<Interval> bound_formula(const Operation& operation, float left, float right,
                                      const Rules& rules) {
  using enum oracle::elementwise::Kind;
  if (operation.kind == ExpLeft) return Arithmetic(rules).approximate_exp(left);
  if (operation.kind == LogLeft) return Arithmetic(rules).approximate_log(left);
  if (rules.order != Order::Any || (operation.kind != MseGrad && operation.kind != SoftmaxGrad))
    return std::nullopt;
  const bool is_mse = operation.kind == MseGrad;
  const double exact = is_mse ? static_cast<double>(operation.scale) * right * left
                              : std::exp(static_cast<double>(right)) * left / operation.count;
  if (std::isnan(exact)) return std::nullopt;
  return Arithmetic(rules).around(exact, is_mse ? 1 : softmax_grad_errors(right, rules));
}

Admitted admit_formula(const Operation& operation, float left, float right, const Rules& rules,
                       const CellTypes& types) {
  return Formula(operation, left, right, rules, types).admitted();
}

}  // namespace tensorlaws
