#pragma once

#include <cstdint>
#include <vector>

#include "case/case.h"
#include "declaration/declaration.h"

namespace tensorlaws {

/// Cases in which a position does not fit a signed 32-bit integer: one for each float input of the
/// op and one for its output, as far as the op and the target's limits have such a case.
std::vector<Case> huge_cases(const Op& op, const Declaration& target, std::uint64_t seed);

}  // namespace tensorlaws
