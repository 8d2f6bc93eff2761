// A word is the 32 bits of a float.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <string>

namespace tensorlaws {

inline constexpr std::uint32_t kSignBit = 0x80000000;
/// Set in a quiet NaN, and clear in a signalling one.
inline constexpr std::uint32_t kQuietBit = 0x400000;

constexpr std::uint32_t bits_of(float word) { return std::bit_cast<std::uint32_t>(word); }
constexpr float word_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr bool is_subnormal(float word) { return (bits_of(word) & ~kSignBit) - 1 < 0x7FFFFF; }

/// "16 (0x41800000)"
inline std::string show(float word) { return fmt::format("{} ({:#010x})", word, bits_of(word)); }

}  // namespace tensorlaws
