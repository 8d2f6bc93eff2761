// The elementwise loops, for kernels that run them on parts of their own work.
#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// The output must not overlap an input.
void write_elementwise(Isa isa, const ElementwiseWork& work, const TypedRange& range);

}  // namespace tensorlaws::kernels::internal
