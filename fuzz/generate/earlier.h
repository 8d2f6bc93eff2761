#pragma once

#include "case/case.h"
#include "generate/choices.h"
#include "generate/sizes.h"

namespace tensorlaws {

/// A call to make before `request`, which would leave something wrong behind in a careless cache or
/// scratch buffer: one that differs from it in a single respect, or a larger one full of NaN.
Case draw_earlier(Choices& choices, const Case& request, const Declaration& target,
                  Scale largest = Scale::Medium);

}  // namespace tensorlaws
