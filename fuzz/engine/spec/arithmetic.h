// Single operations on sets of values: each gives every value that the rules let it give.
#pragma once

#include <vector>

#include "engine/spec/admitted.h"

namespace tensorlaws {

/// Under `any`, how far exp and log may be from the true value before they are rounded.
inline constexpr int kFunctionUlps = 4;

/// Under approximate-math, how far a quotient may be from the true value before it is rounded.
inline constexpr int kApproximateDivideUlps = 3;

/// The values that one step of a formula may have.
using Candidates = std::vector<float>;

class Arithmetic {
 public:
  explicit Arithmetic(const Rules& rules) : rules_(rules) {}

  /// A value that is held in this type, and zero if it may be flushed.
  Candidates read(float value, DType type = DType::Float32) const;

  Candidates sub(const Candidates& left, const Candidates& right) const;
  Candidates mul(const Candidates& left, const Candidates& right) const;
  Candidates div(const Candidates& left, const Candidates& right) const;
  /// Under approximate-math, these two list only the ends of their wider bounds.
  Candidates exp(const Candidates& values) const;
  Candidates log(const Candidates& values) const;

  // The bounds of approximate-math. Nothing without it, or where it allows no error.
  std::optional<Interval> approximate_exp(float value) const;
  std::optional<Interval> approximate_log(float value) const;

  /// The relative error of exp at this value, in units of 2^-24.
  int exp_errors(float value) const;

  /// The interval that a formula with the true value `exact` can end in, if the steps before its
  /// last rounding are off by `errors` times 2^-24 in all, and none overflows or underflows.
  Interval around(double exact, int errors) const;

  /// Admits `results`. They come from arithmetic, so a NaN stands for any NaN.
  void admit(const Candidates& results, Admitted& admitted) const;

  /// Whether a result in the interval may become zero.
  bool may_flush(const Interval& interval) const;

 private:
  bool flushes() const { return rules_.allows(Allowance::FlushSubnormals); }
  bool approximates() const { return rules_.allows(Allowance::ApproximateMath); }
  void add_rounded(double exact, Candidates& values) const;
  void add_within_ulps(double exact, int ulps, Candidates& values) const;
  void add_function_value(double exact, const std::optional<Interval>& bound,
                          Candidates& values) const;

  template <class Operation>
  Candidates each_pair(const Candidates& left, const Candidates& right,
                       const Operation& operation) const;

  Rules rules_;
};

}  // namespace tensorlaws
