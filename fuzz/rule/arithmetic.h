// Single operations on sets of words: each gives every word that the rules let it give.
#pragma once

#include <vector>

#include "rule/rules.h"

namespace tensorlaws {

/// Under `any`, how far exp and log may be from the true value before they are rounded.
inline constexpr int kFunctionUlps = 4;

using Words = std::vector<float>;

class Arithmetic {
 public:
  explicit Arithmetic(const Rules& rules) : rules_(rules) {}

  /// The word, and zero if it may be flushed.
  Words read(float word) const;

  Words sub(const Words& left, const Words& right) const;
  Words mul(const Words& left, const Words& right) const;
  Words div(const Words& left, const Words& right) const;
  Words exp(const Words& words) const;
  Words log(const Words& words) const;

  /// Where a formula with the value `exact` ends, if the steps before its last rounding are off by
  /// `errors` times 2^-24 in all, and none of them overflows or underflows.
  Range around(double exact, int errors) const;

  /// Whether `got` is one of the words, as a result of arithmetic.
  bool holds(const Words& words, float got) const;
  bool holds(const Range& range, float got) const;

 private:
  bool flushes() const { return rules_.allows(Allowance::FlushSubnormals); }
  void add_rounded(double exact, Words& words) const;
  void add_function_value(double exact, Words& words) const;

  template <class Operation>
  Words each_pair(const Words& left, const Words& right, const Operation& operation) const;

  Rules rules_;
};

}  // namespace tensorlaws
