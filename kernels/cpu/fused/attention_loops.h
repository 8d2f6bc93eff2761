#pragma once

#include "cpu/fused/work.h"

namespace tensorlaws::kernels::internal {

/// Writes a rectangle of one matrix's output.
using WriteAttention = void(const AttentionWork& work, int64_t matrix, const TypedRectangle& cells);

WriteAttention* attention_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
