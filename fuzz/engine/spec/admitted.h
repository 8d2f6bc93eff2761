// What a specification answers for one cell. It is plain data, so that it can be shown, or handed
// to another language, as well as compared with a target's value.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/spec/rules.h"
#include "engine/tensor/element.h"

namespace tensorlaws {

/// The values from `least` to `most`. If it holds one zero, it holds both.
struct Interval {
  float least;
  float most;

  bool holds(float value) const { return least <= value && value <= most; }
};

enum class Ruling : std::uint8_t { Right, Wrong, Undecided };

/// A value is right if any member admits it.
struct Admitted {
  /// Exactly these bits.
  std::optional<Element> exact;
  /// An error bound.
  std::optional<Interval> interval;
  bool any_nan = false;
  /// Any other value is neither right nor wrong.
  bool undecided = false;
  /// For a sum: every order of summation gives the same value.
  bool order_proof = false;
  /// Further admitted values, from an allowance or from another way to evaluate a formula.
  std::vector<Element> other_values;
  std::vector<Interval> other_intervals;

  Ruling rule(Element got) const;

  void add_both_zeros() { other_values.insert(other_values.end(), {0.0F, -0.0F}); }

  /// The error bound, or else the unbroken run of admitted values that `value` is in. Nothing if
  /// that is `value` alone.
  std::optional<Interval> interval_around(float value) const;
};

/// The specified value, and what the allowances on zeros and NaN add to it. Hardware chooses the
/// bits of a NaN that it computes, so only a copied one must keep them.
Admitted admit_value(Element specified, bool is_copy, const Rules& rules);

}  // namespace tensorlaws
