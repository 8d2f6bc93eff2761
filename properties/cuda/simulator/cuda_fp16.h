// CUDA's float16 conversions. As on a GPU, they keep neither the sign nor the payload of a NaN.
#pragma once

#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
enum class __half : std::uint16_t {};

inline __half __ushort_as_half(std::uint16_t bits) { return __half{bits}; }
inline std::uint16_t __half_as_ushort(__half value) { return static_cast<std::uint16_t>(value); }

float __half2float(__half value);
__half __float2half_rn(float value);
// NOLINTEND(bugprone-reserved-identifier)
