// Makes a failing case as small as it can. It works on the case itself, not on the choices that
// drew it, so a case from any source shrinks.
#pragma once

#include <functional>

#include "engine/generate/shapes.h"

namespace tensorlaws {

/// Whether a candidate still shows the fault.
using StillFails = std::function<bool(const Case&)>;

/// The oracle accepts the result if it accepts `failing`, and refuses it alike if not. The work is
/// bounded by a count and not by time, so the result is repeatable. An interrupt ends it early.
Case shrink(const Case& failing, const ShapeGenerators& shapes, const StillFails& still_fails);

}  // namespace tensorlaws
