// Checks everything about a call but the values of its outputs.
#pragma once

#include <string>
#include <vector>

#include "engine/judge/finding.h"
#include "engine/judge/specified.h"
#include "engine/target/observe.h"

namespace tensorlaws {

/// Checks that the target answered with the right refusal or shape, wrote nothing but its output,
/// and ran the pieces that were asked for. Returns each violation, the most serious first.
std::vector<Finding> check_call(const Job& job, const Specified& specified,
                                const Declaration& target, const Observation& observation);

/// Names the run's variant, if the variants did not all do the same.
std::string distinguish(const Run& run, const std::vector<Run>& runs);

/// "the shape [2,3]" or "the refusal OutOfRange".
std::string show(const Answer& answer);

}  // namespace tensorlaws
