// Everything about a call but its words.
#pragma once

#include <string>
#include <vector>

#include "judge/finding.h"
#include "judge/specified.h"
#include "targets/observe.h"

namespace tensorlaws {

/// The target answered, with the right refusal or shape, wrote nothing but its output, and ran the
/// pieces that were asked for. Gives each thing that it did not, the gravest first.
std::vector<Finding> check_conduct(const Job& job, const Specified& specified,
                                   const Declaration& target, const Observation& observation);

/// The run's variant, if the variants did not all do the same.
std::string distinguish(const Run& run, const std::vector<Run>& runs);

/// "the shape [2,3]" or "the refusal OutOfRange".
std::string show(const Answer& answer);

}  // namespace tensorlaws
