#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Writes a rectangle of one output matrix. `left` and `right` start at its first row and column.
/// `streamed` says that the whole output is too large for the caches.
using WriteProduct = void(const Lines& left, const Lines& right, int64_t terms,
                          const Rectangle& cells, bool streamed);

WriteProduct* product_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
