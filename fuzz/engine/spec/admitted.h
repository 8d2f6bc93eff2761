// What a specification answers for one cell. It is plain data, so that it can be shown, or handed
// to another language, as well as compared with a target's value.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/spec/rules.h"
#include "engine/tensor/element.h"
#include "engine/tensor/interval.h"

namespace tensorlaws {

enum class Ruling : std::uint8_t { Right, Wrong, Undecided };

/// A value is right if any member admits it. Floats of every type are held widened.
struct Admitted {
  /// Exactly these bits.
  std::optional<Element> exact;
  /// An error bound.
  std::optional<Interval> interval;
  bool any_nan = false;
  /// Any other value is neither right nor wrong.
  bool undecided = false;
  /// The interval is wider than a typical result, so a value that only it admits is undecided.
  bool too_wide = false;
  /// For a sum: every order of summation gives the same value.
  bool order_proof = false;
  /// Further admitted values, from an allowance or from another way to evaluate a formula.
  std::vector<Element> other_values;
  std::vector<Interval> other_intervals;
  /// For a program: the magnitude that `too_wide` compares with.
  float typical = 0;

  Ruling rule(Element got) const;

  /// Whether a member admits the value, even an interval that is too wide.
  bool holds(Element got) const;

  void add_both_zeros() { other_values.insert(other_values.end(), {0.0F, -0.0F}); }

  /// The error bound, or else the unbroken run of admitted values that `value` is in. Nothing if
  /// that is `value` alone.
  std::optional<Interval> interval_around(float value) const;
};

/// Whether the rules let a value that is held in this type be taken for zero.
inline bool may_flush(float value, DType type, const Rules& rules) {
  return (rules.allows(Allowance::FlushSubnormals) && is_subnormal(value)) ||
         (rules.allows(Allowance::FlushNarrow) && is_narrow(type) && is_subnormal(value, type));
}

/// The specified value, and what the allowances on zeros and NaN add to it. Hardware chooses the
/// bits of a NaN that it computes, so only a copied one must keep them.
Admitted admit_value(Element specified, bool is_copy, const Rules& rules);

}  // namespace tensorlaws
