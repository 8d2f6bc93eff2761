// Conversions between float32 and the narrow floats. They work on the bits, so the floating-point
// mode cannot change them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "engine/tensor/dtype.h"
#include "engine/tensor/float_bits.h"

namespace tensorlaws {

/// What a cast makes of a value that rounds past the largest finite one, or is infinite.
enum class Overflow : std::uint8_t {
  /// Infinity, or NaN in a type that has none.
  NonFinite,
  /// The largest finite value.
  Saturate,
};

/// Exact. A NaN keeps its sign and its payload, and stays signalling if it is.
constexpr float widen(DType type, std::uint32_t bits) {
  if (type == DType::Float32) return float_of(bits);
  const FloatFormat& format = format_of(type);
  const std::uint32_t sign = (bits & format.sign_bit()) != 0 ? kSignBit : 0;
  const std::uint32_t magnitude = bits & (format.sign_bit() - 1);
  const std::uint32_t aligned = magnitude << (23 - format.fraction_bits);
  if (magnitude >= format.overflow()) return float_of(sign | kInfinityBits | aligned);
  const int rebias = 127 - format.bias();
  if (magnitude == 0 || rebias == 0) return float_of(sign | aligned);
  // A subnormal is shifted until its leading bit stands where a normal value's hidden bit does.
  const int shift = std::max(24 - static_cast<int>(std::bit_width(aligned)), 0);
  return float_of(sign | ((aligned << shift) + ((rebias - shift) << 23)));
}

/// The bits of the nearest value of the type; of two, the even one. A NaN keeps its sign and what
/// fits of its payload.
constexpr std::uint32_t round_to_bits(DType type, float value,
                                      Overflow overflow = Overflow::NonFinite) {
  if (type == DType::Float32) return bits_of(value);
  const FloatFormat& format = format_of(type);
  const std::uint32_t sign = (bits_of(value) & kSignBit) != 0 ? format.sign_bit() : 0;
  const std::uint32_t magnitude = bits_of(value) & ~kSignBit;
  if (magnitude > kInfinityBits) {
    const std::uint32_t payload = (magnitude - kInfinityBits) >> (23 - format.fraction_bits);
    return sign | format.overflow() | (payload != 0 ? payload : format.least_normal() / 2);
  }
  const int field = std::max(static_cast<int>(magnitude >> 23U), 1);
  const std::uint32_t significand = magnitude - ((field - 1) << 23);
  // The exponent above the type's least. Below that, more bits are dropped.
  const int above = field - 127 - format.least_exponent();
  const int dropped = std::min(23 - format.fraction_bits - std::min(above, 0), 25);
  const std::uint32_t is_odd = significand >> dropped & 1U;
  const std::uint32_t kept = (significand + (1U << (dropped - 1)) - 1 + is_odd) >> dropped;
  // The hidden bit, and any carry out of the fraction, add to the exponent.
  const std::uint32_t rounded = (std::max(above, 0) << format.fraction_bits) + kept;
  return sign | std::min(rounded, format.overflow() - (overflow == Overflow::Saturate ? 1 : 0));
}

/// The same, widened again.
constexpr float round_to(DType type, float value, Overflow overflow = Overflow::NonFinite) {
  return widen(type, round_to_bits(type, value, overflow));
}

constexpr float largest_finite(DType type) { return widen(type, format_of(type).overflow() - 1); }
constexpr float smallest_normal(DType type) { return widen(type, format_of(type).least_normal()); }

/// Whether the value is not zero, and below the type's normal ones.
constexpr bool is_subnormal(float value, DType type) {
  return (bits_of(value) & ~kSignBit) - 1 < bits_of(smallest_normal(type)) - 1;
}

/// Numbers the values of a type in increasing order, with 0 for both zeros. A difference of two is
/// a distance in ulps.
constexpr std::int64_t ordinal_of(DType type, float value) {
  const std::uint32_t bits = round_to_bits(type, value);
  const std::int64_t magnitude = bits & (format_of(type).sign_bit() - 1);
  return magnitude == bits ? magnitude : -magnitude;
}

/// The inverse of `ordinal_of`. Past either end it gives the last finite value.
constexpr float value_at_ordinal(DType type, std::int64_t ordinal) {
  const FloatFormat& format = format_of(type);
  const auto magnitude = static_cast<std::uint32_t>(
      std::min<std::int64_t>(ordinal < 0 ? -ordinal : ordinal, format.overflow() - 1));
  return widen(type, magnitude | (ordinal < 0 ? format.sign_bit() : 0));
}

}  // namespace tensorlaws
