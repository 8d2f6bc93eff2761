#pragma once

#include <optional>

#include "engine/tensor/dtype.h"

namespace tensorlaws {

/// The values from `least` to `most`. If it holds one zero, it holds both.
struct Interval {
  float least;
  float most;

  bool holds(float value) const { return least <= value && value <= most; }

  bool operator==(const Interval&) const = default;
};

/// The first and the last finite value of the type in the interval, if it has any.
std::optional<Interval> finite_part(const Interval& interval, DType type);

/// A value of the type within `range`, which must have one: `value` itself or its negation if that
/// is inside, and otherwise one that depends only on it. So equal values stay equal.
float moved_into(const Interval& range, DType type, float value);

}  // namespace tensorlaws
