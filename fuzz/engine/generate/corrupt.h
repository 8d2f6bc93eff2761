#pragma once

#include "engine/case/case.h"
#include "engine/generate/choices.h"

namespace tensorlaws {

/// Makes one mistake that a caller could make, in a shape, a count, an axis or an index. It knows
/// nothing of the op, so the request may well stay valid. `index_bound` is the first bad index.
void corrupt(Choices& choices, Request& request, std::uint32_t index_bound);

}  // namespace tensorlaws
