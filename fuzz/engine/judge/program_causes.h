#pragma once

#include <span>

#include "engine/judge/value_checks.h"

namespace tensorlaws {

/// The simple changes to a request's program after which it gives what a target gave.
std::vector<Cause> program_causes_of(const OutputUnderTest& tested, Elements output,
                                     std::span<const WrongValue> wrong);

}  // namespace tensorlaws
