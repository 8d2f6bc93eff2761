#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <cmath>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
float __half2float(__half value) {
  const int bits = __half_as_ushort(value);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return std::bit_cast<float>(0x7FFFFFFF);
  const auto units = static_cast<float>(exponent == 0 ? fraction : 1024 + fraction);
  const float size = exponent == 31 ? INFINITY : std::ldexp(units, std::max(exponent, 1) - 25);
  return bits >> 15 == 0 ? size : -size;
}

__half __float2half_rn(float value) {
  if (std::isnan(value)) return __half{0x7FFF};
  const float size = std::min(std::abs(value), 0x1p16F);
  const int exponent = std::ilogb(std::max(size, 0x1p-14F));
  // The units include the leading 1, which counts towards the exponent's field.
  const auto units = static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return __ushort_as_half((std::signbit(value) ? 0x8000 : 0) + (exponent + 14) * 1024 + units);
}
// NOLINTEND(bugprone-reserved-identifier)
