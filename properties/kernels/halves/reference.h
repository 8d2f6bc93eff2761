// The three float types by their definitions, one value at a time. It shares nothing with the
// kernels' conversions.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensorlaws::halves {

/// A value of any of the types.
using Bits = std::uint32_t;

struct Type {
  const char* name;
  int exponent_bits;
  int fraction_bits;

  std::size_t bytes() const { return (1 + exponent_bits + fraction_bits) / 8; }
  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  Bits sign() const { return Bits{1} << (exponent_bits + fraction_bits); }
  Bits fraction() const { return (Bits{1} << fraction_bits) - 1; }
  Bits infinity() const { return sign() - 1 - fraction(); }
  bool is_nan(Bits bits) const { return (bits & ~sign()) > infinity(); }

  bool operator==(const Type& other) const { return fraction_bits == other.fraction_bits; }
};

inline constexpr Type kFloat32{"float32", 8, 23};
inline constexpr Type kFloat16{"float16", 5, 10};
inline constexpr Type kBFloat16{"bfloat16", 8, 7};
inline constexpr std::array kTypes{kFloat32, kFloat16, kBFloat16};
inline constexpr std::array kHalfTypes{kFloat16, kBFloat16};

/// What the bits from zero to infinity stand for, in a 16-bit type. Infinity counts as the next
/// power of two, as it does in rounding.
inline const std::vector<double>& magnitudes(const Type& half) {
  const auto list = [](const Type& type) {
    std::vector<double> all;
    for (Bits bits = 0; bits <= type.infinity(); ++bits) {
      const auto exponent = static_cast<int>(bits >> type.fraction_bits);
      const Bits units = (bits & type.fraction()) + (exponent == 0 ? 0 : type.fraction() + 1);
      all.push_back(std::ldexp(units, std::max(exponent, 1) - type.bias() - type.fraction_bits));
    }
    return all;
  };
  static const std::array kLists{list(kFloat16), list(kBFloat16)};
  return kLists[half == kFloat16 ? 0 : 1];
}

/// Gives the bits of a float32.
inline Bits widened(const Type& type, Bits bits) {
  if (type == kFloat32) return bits;
  const Bits sign = (bits & type.sign()) != 0 ? kFloat32.sign() : 0;
  const Bits size = bits & ~type.sign();
  if (size < type.infinity()) {
    return sign | std::bit_cast<Bits>(static_cast<float>(magnitudes(type)[size]));
  }
  return sign | kFloat32.infinity() | (bits & type.fraction()) << (23 - type.fraction_bits);
}

/// The nearest value to a float32, or of two the even one.
inline Bits rounded(const Type& type, Bits float32) {
  if (type == kFloat32) return float32;
  const Bits sign = (float32 & kFloat32.sign()) != 0 ? type.sign() : 0;
  if (kFloat32.is_nan(float32)) {
    const Bits payload = float32 & kFloat32.fraction();
    const Bits unit = Bits{1} << (23 - type.fraction_bits);
    return sign | type.infinity() | payload / unit | (payload % unit != 0 ? 1 : 0);
  }
  const std::vector<double>& all = magnitudes(type);
  const double size = std::abs(std::bit_cast<float>(float32));
  if (size >= all.back()) return sign | type.infinity();
  const auto below = static_cast<Bits>(std::ranges::upper_bound(all, size) - all.begin() - 1);
  const double middle = (all[below] + all[below + 1]) / 2;
  return sign | (size < middle || (size == middle && below % 2 == 0) ? below : below + 1);
}

}  // namespace tensorlaws::halves
