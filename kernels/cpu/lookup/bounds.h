// The check of an index's entries, which can take as long as the lookup itself.
#pragma once

#include "cpu/kernel.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// Whether every entry is from 0 to `extent` - 1. Without an executor, on the calling thread.
bool all_below(const Entries& entries, int64_t extent, Executor* executor);

/// The same with a given instruction set. A planner takes the best.
bool all_below(Isa isa, const Entries& entries, int64_t extent);

}  // namespace tensorlaws::kernels::internal
