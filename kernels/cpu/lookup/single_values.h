// A gather or an index_select that moves single values. It uses scalar loads, since hardware gather
// instructions are no faster, so it is the same on every instruction set.
#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// For an index per cell, or rows of one value. The output has the source's type.
void pick_single_values(const LookupWork& work, const TypedRange& range);

}  // namespace tensorlaws::kernels::internal
