// Usual mistakes in a fold, each as a change to its terms or as another way to sum them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "judge/finding.h"
#include "rule/fold.h"

namespace tensorlaws {

using Terms = std::vector<Term>;

/// Several may have one cause, as forms of it.
struct Mistake {
  Cause cause;
  std::function<void(Terms&)> change = [](Terms& /*terms*/) {};
  /// If it has none, the terms are summed as the rules allow.
  std::function<float(std::span<const Term>)> sum;
  /// The kind of a cause that is part of this one, and that it adds nothing to if that is enough.
  std::string includes;
};

float sum_in_order(std::span<const Term> terms);

/// Those that do not depend on which term is concerned.
std::vector<Mistake> arithmetic_mistakes();

}  // namespace tensorlaws
