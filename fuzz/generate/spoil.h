#pragma once

#include "case/case.h"
#include "generate/choices.h"

namespace tensorlaws {

/// Makes one mistake that a caller could make, in a shape, a count, an axis or an entry. It knows
/// nothing of the op, so the request may well stay valid. `entry_bound` is the first bad entry.
void spoil(Choices& choices, Case& request, std::uint32_t entry_bound);

}  // namespace tensorlaws
