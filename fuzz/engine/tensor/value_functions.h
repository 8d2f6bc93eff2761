// The classes of values that a seeded tensor can have. They are part of the case format: one may be
// added, but none may change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "engine/tensor/dtype.h"

namespace tensorlaws {

/// A class of values of any float type, as a function of 40 random bits.
struct ValueFunction {
  std::string_view name;
  float (*value)(std::uint64_t bits, DType type);
  /// The first format of case files that has it.
  int since_format = 1;
};
inline constexpr std::uint64_t kValueBits = std::uint64_t{1} << 40U;

/// Its argument is not random: it is the seed plus the position.
inline constexpr std::string_view kEveryFunction = "every";

std::span<const ValueFunction> value_functions();

const ValueFunction& value_function(std::string_view name);

}  // namespace tensorlaws
