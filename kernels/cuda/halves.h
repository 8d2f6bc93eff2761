// Converts single values between float32 and the two 16-bit types.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "plan/elements.h"

namespace tensorlaws::kernels::internal::gpu {

/// Without `kKeepsNans`, a NaN becomes some NaN.
template <bool kKeepsNans = true>
__device__ float widen(std::uint32_t bits, Type type) {
  if (type == Type::BFloat16) return __uint_as_float(bits << 16U);
  // The instruction gives one NaN for all.
  if (kKeepsNans && (bits & 0x7FFFU) > 0x7C00U) {
    return __uint_as_float((bits & 0x8000U) << 16U | 0x7F800000U | (bits & 0x3FFU) << 13U);
  }
  return __half2float(__ushort_as_half(static_cast<std::uint16_t>(bits)));
}

/// Drops the last `count` bits, and sets the last one that is left if any of them was set.
__device__ inline std::uint32_t cut_payload(std::uint32_t bits, std::uint32_t count) {
  return bits >> count | (bits << (32 - count) != 0 ? 1U : 0U);
}

/// Rounds to nearest even. A NaN keeps its sign and the top of its payload, so this undoes `widen`.
__device__ inline std::uint16_t round_to(Type type, float value) {
  const std::uint32_t bits = __float_as_uint(value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  if (type == Type::BFloat16) {
    return is_nan ? cut_payload(bits, 16) : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
  }
  if (is_nan) return (bits >> 16U & 0x8000U) | (cut_payload(bits, 13) & 0x7FFFU);
  return __half_as_ushort(__float2half_rn(value));
}

}  // namespace tensorlaws::kernels::internal::gpu
