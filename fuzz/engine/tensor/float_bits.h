// A float32 as its 32 bits.
#pragma once

#include <bit>
#include <cstdint>

namespace tensorlaws {

inline constexpr std::uint32_t kSignBit = 0x80000000;
inline constexpr std::uint32_t kInfinityBits = 0x7F800000;
/// Set in a quiet NaN, and clear in a signalling one.
inline constexpr std::uint32_t kQuietBit = 0x400000;

constexpr std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
constexpr float float_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr bool is_subnormal(float value) { return (bits_of(value) & ~kSignBit) - 1 < 0x7FFFFF; }

}  // namespace tensorlaws
