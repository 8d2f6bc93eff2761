// What the two losses share: elementwise steps on cached blocks, and a result that is known before
// the output is split.
#pragma once

#include <utility>
#include <vector>

#include "cpu/elementwise/write.h"

namespace tensorlaws::kernels::internal {

/// Applies an operation to a value and each of `count` others, which are its right operands.
inline void apply_to_each(Isa isa, Elementwise operation, const Scalars& scalars, float left,
                          const float* right, int64_t count, OutputPointer out) {
  write_elementwise(isa, {operation, scalars, {&left}, {right}, {BroadcastAxis{count, 0, 1}}},
                    {0, count, out});
}

/// The same for an operation that reads only its left operand.
inline void apply_to_each(Isa isa, Elementwise operation, InputPointer values, int64_t count,
                          OutputPointer out) {
  write_elementwise(isa, {operation, {}, values, values, {BroadcastAxis{count, 1, 1}}},
                    {0, count, out});
}

/// Copies from `results`, which begin at cell `first`.
inline Writer writer_of(Isa isa, std::vector<float> results, int64_t first = 0) {
  return [isa, first, results = std::move(results)](const TypedRange& range, Band /*band*/) {
    apply_to_each(isa, Elementwise::KeepLeft, {results.data() + (range.begin - first)},
                  range.end - range.begin, range.out);
  };
}

}  // namespace tensorlaws::kernels::internal
