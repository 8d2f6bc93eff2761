// The bounds check of an index tensor, which can take as long as the lookup itself.
#pragma once

#include "cpu/kernel.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// Whether every index is from 0 to `size` - 1. Without an executor, runs on the calling thread.
bool all_below(const Entries& indices, int64_t size, Executor* executor);

/// The same with a given instruction set. The overload above uses the best.
bool all_below(Isa isa, const Entries& indices, int64_t size);

}  // namespace tensorlaws::kernels::internal
