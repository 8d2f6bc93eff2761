// Tensors that are a named function of a seed and a position. These functions are part of the case
// format: one may be added, but none may change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "case/case.h"

namespace tensorlaws {

/// Output number `position` of SplitMix64, started from `seed`.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t bits = seed + (position + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

/// A class of words, as a function of 40 random bits.
struct ValueFunction {
  std::string_view name;
  float (*value)(std::uint64_t bits);
};
inline constexpr std::uint64_t kValueBits = std::uint64_t{1} << 40U;

/// A pattern of index entries below a bound that is at least 1.
struct EntryFunction {
  std::string_view name;
  std::uint64_t (*entry)(std::uint64_t seed, std::uint64_t position, std::uint64_t bound);
};

std::span<const ValueFunction> value_functions();
std::span<const EntryFunction> entry_functions();

const ValueFunction& value_function(std::string_view name);

/// These two also take `bits` and `one_in`.
inline constexpr std::string_view kOddFunction = "odd";
inline constexpr std::string_view kPositiveOddFunction = "positive-odd";
inline constexpr int kMaxSeededBits = 24;

/// Any value of a seeded tensor, without the others.
class SeededValues {
 public:
  explicit SeededValues(const Seeded& seeded);

  float operator()(std::uint64_t position) const;

 private:
  std::uint64_t seed_;
  int bits_;
  std::uint32_t one_in_;
  bool signed_;
  /// Null for the odd functions.
  float (*value_)(std::uint64_t bits);
};

/// Replaces `seeded` with the data that it stands for, unless that is past kMaxElements.
void expand(Input& input);
Case expanded(Case request);

}  // namespace tensorlaws
