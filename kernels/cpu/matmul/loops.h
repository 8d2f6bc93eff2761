#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Writes a rectangle of one output matrix. `left` and `right` start at its first row and column.
/// `streamed` says that the whole output is too large for the caches.
using WriteProduct = void(const TypedLines& left, const TypedLines& right, int64_t terms,
                          const TypedRectangle& cells, bool streamed);

WriteProduct* product_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
