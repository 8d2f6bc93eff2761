// Draws the values and the indices of a request.
#pragma once

#include "engine/case/case.h"
#include "engine/generate/choices.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {

/// Only the few cases that are planned to be large have a larger input.
inline constexpr std::uint64_t kMaxDrawnElements = (std::uint64_t{1} << 21U) + (1U << 16U);

inline constexpr std::uint64_t kSeeds = std::uint64_t{1} << 32U;

/// A class of values.
const ValueFunction& draw_value_class(Choices& choices);

/// A value of any class.
float draw_value(Choices& choices, DType type = DType::Float32);

/// Each element of a short tensor is a separate choice. A long tensor gets one choice, as its seed.
Input draw_values(Choices& choices, Dims shape, const ValueFunction& value_class,
                  DType type = DType::Float32);
Input draw_indices(Choices& choices, Dims shape, std::uint32_t bound);

/// Whole rows or panels of zeros in one input, and a few infinities or NaN in the other. A kernel
/// that skips zeros then misses the NaN that 0 * inf or 0 * NaN must give.
void put_zeros_beside_specials(Choices& choices, Input& one, Input& other);

/// Moves every value of the float inputs into the range, if there is one, and into any that the
/// request's program has for them.
void bound_values(const std::optional<Interval>& range, Request& request);

}  // namespace tensorlaws
