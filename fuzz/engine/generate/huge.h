#pragma once

#include <cstdint>
#include <vector>

#include "engine/case/case.h"
#include "engine/case/declaration.h"
#include "engine/generate/shapes.h"

namespace tensorlaws {

/// Cases in which a position does not fit a signed 32-bit integer: one for each float input of the
/// op and one for its output, as far as the op and the target's limits have such a case.
std::vector<Case> huge_cases(const Op& op, const ShapeGenerators& shapes, const Declaration& target,
                             std::uint64_t seed);

}  // namespace tensorlaws
