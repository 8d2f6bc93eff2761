#pragma once

#include "engine/case/case.h"
#include "engine/generate/choices.h"
#include "engine/generate/shapes.h"
#include "engine/generate/sizes.h"

namespace tensorlaws {

/// A call to make before `test`, which would leave something wrong behind in a careless cache or
/// scratch buffer: one that differs from it in a single respect, or a larger one full of NaN.
Case draw_earlier(Choices& choices, const Case& test, const Declaration& target,
                  const ShapeGenerators& shapes, Scale largest = Scale::Medium);

}  // namespace tensorlaws
