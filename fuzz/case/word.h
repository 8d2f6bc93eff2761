// A word is the 32 bits of a float.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <string>

namespace tensorlaws {

inline constexpr std::uint32_t kSignBit = 0x80000000;

constexpr std::uint32_t bits_of(float word) { return std::bit_cast<std::uint32_t>(word); }
constexpr float word_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

/// "16 (0x41800000)"
inline std::string show(float word) { return fmt::format("{} ({:#010x})", word, bits_of(word)); }

}  // namespace tensorlaws
