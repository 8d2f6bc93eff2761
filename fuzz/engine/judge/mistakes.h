// Usual mistakes in a sum, each as a change to its terms or as another way to sum them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/judge/finding.h"
#include "engine/spec/sums.h"

namespace tensorlaws {

using Terms = std::vector<Term>;

/// Several mistakes may be variants of the same cause.
struct Mistake {
  Cause cause;
  std::function<void(Terms&)> change = [](Terms& /*terms*/) {};
  /// If unset, the terms are summed as the rules allow.
  std::function<float(std::span<const Term>)> sum;
  /// The kind of a simpler cause that is part of this one. If that alone explains the values, this
  /// one is not reported.
  std::string simpler_cause;
};

float sum_in_order(std::span<const Term> terms);

/// The mistakes that are not about one particular term. Narrow types have more: see
/// narrow_causes_of.
std::vector<Mistake> arithmetic_mistakes(const CellTypes& types);

/// A right result, stored in a narrower type.
struct RoundedResult {
  Cause cause;
  std::function<float(float)> round;
};

std::vector<RoundedResult> rounded_results();

}  // namespace tensorlaws
