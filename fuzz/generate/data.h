// Draws the words and the entries of a request.
#pragma once

#include "case/case.h"
#include "case/seeded.h"
#include "generate/choices.h"

namespace tensorlaws {

/// A larger tensor gets no data, which makes its request one to refuse.
inline constexpr std::uint64_t kMaxDrawnElements = (std::uint64_t{1} << 21U) + (1U << 16U);

inline constexpr std::uint64_t kSeeds = std::uint64_t{1} << 32U;

/// A class of words.
const ValueFunction& draw_palette(Choices& choices);

/// A word of any class.
float draw_word(Choices& choices);

/// Each element of a short tensor is a choice of its own. A long one is seeded by a choice.
Input draw_values(Choices& choices, Dims shape, const ValueFunction& palette);
Input draw_entries(Choices& choices, Dims shape, std::uint32_t bound);

/// Whole rows or panels of zeros in one input, and a few infinities or NaN in the other. A kernel
/// that skips the former loses the latter.
void put_zeros_beside_specials(Choices& choices, Input& one, Input& other);

}  // namespace tensorlaws
