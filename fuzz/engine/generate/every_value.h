#pragma once

#include <vector>

#include "engine/case/declaration.h"
#include "engine/generate/shapes.h"

namespace tensorlaws {

/// For an op of one narrow input: cases that have every value of that type between them, as far as
/// the target's `values` reach. None for any other op, or if the limits admit no shape.
std::vector<Case> every_value_cases(const Op& op, const ShapeGenerators& shapes,
                                    const Declaration& target);

}  // namespace tensorlaws
