#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Writes a rectangle of one matrix of the output. Both sides begin at its first cell. `vast` says
/// that the whole output does not fit in the caches.
using WriteProduct = void(const Lines& left, const Lines& right, int64_t terms,
                          const Rectangle& cells, bool vast);

WriteProduct* product_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
