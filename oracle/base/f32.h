// Bend's F32: one C operator for each operation. The build turns contraction off, and callers keep
// the default floating-point environment (extension/environment.h).
#pragma once

#include <bit>
#include <cfloat>
#include <cmath>

#include "base/f32_type.h"

#if defined(__FAST_MATH__) || FLT_EVAL_METHOD != 0
#error "The oracle needs every float operation rounded to IEEE 754 binary32."
#endif

namespace tensorlaws::oracle::f32 {

inline F32 add(F32 a, F32 b) { return a + b; }
inline F32 sub(F32 a, F32 b) { return a - b; }
inline F32 mul(F32 a, F32 b) { return a * b; }
inline F32 div(F32 a, F32 b) { return a / b; }
inline F32 neg(F32 a) { return -a; }
inline F32 exp(F32 a) { return static_cast<F32>(std::exp(static_cast<double>(a))); }
inline F32 log(F32 a) { return static_cast<F32>(std::log(static_cast<double>(a))); }

/// The `==` of a law about a copied word.
inline bool same_copy(F32 a, F32 b) { return std::bit_cast<U32>(a) == std::bit_cast<U32>(b); }

/// The `==` of a law about a computed word. IEEE 754 leaves the bits of a NaN result open.
inline bool same_result(F32 a, F32 b) {
  return same_copy(a, b) || (std::isnan(a) && std::isnan(b));
}

}  // namespace tensorlaws::oracle::f32
