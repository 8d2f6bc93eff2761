// Copies between element types.
#pragma once

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Copies `rows` lines of `columns` values, at least one, to another type. Widening is exact, and
/// narrowing rounds to nearest even.
struct Conversion {
  InputPointer from;
  OutputPointer to;
  int64_t columns;
  int64_t rows = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
  /// Whether long lines bypass the caches. hwy::FlushStream must then follow.
  bool streamed = false;
  /// If not, widening may quiet a signalling NaN, which is faster.
  bool keeps_nans = true;
};

using Convert = void(const Conversion& conversion);

Convert* converter(Isa isa);

/// Rounds the float32 values of `from` into `to`, which is as large.
inline Conversion rounding(const Rectangle& from, const TypedRectangle& to, bool streamed = false) {
  return {{from.out}, to.out, to.columns, to.rows, from.row_stride, to.row_stride, streamed};
}

/// Widens `lines` lines of `count` values, `stride` apart, into adjacent lines of `buffer`. They
/// are for arithmetic, which would quiet a NaN anyway.
inline Conversion widening(InputPointer values, float* buffer, int64_t count, int64_t lines = 1,
                           int64_t stride = 0) {
  return {values, {buffer}, count, lines, stride, count, false, false};
}

}  // namespace tensorlaws::kernels::internal
