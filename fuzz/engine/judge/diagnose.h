// What can be said of a wrong output beyond its first wrong cell. Each claim is checked on every
// wrong cell that was judged.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/judge/value_checks.h"

namespace tensorlaws {

/// `wrong` is not empty, and its slots are among `judged`. Both are in increasing order.
Diagnosis diagnose(const OutputUnderTest& tested, Elements output,
                   std::span<const std::uint64_t> judged, std::span<const WrongValue> wrong,
                   Kind kind);

/// "3 of 51 cells of [3,17] are wrong, all in the last column". Empty for an output of one cell.
std::string pattern_of(const SpecifiedOutput& specified, std::span<const std::uint64_t> judged,
                       std::span<const WrongValue> wrong);

/// The mistakes that give all these values.
std::vector<Cause> causes_of(const OutputUnderTest& tested, Elements output,
                             std::span<const WrongValue> wrong);

/// Those among them that only a request with a narrow type can have.
std::vector<Cause> narrow_causes_of(const OutputUnderTest& tested,
                                    std::span<const WrongValue> wrong);

}  // namespace tensorlaws
