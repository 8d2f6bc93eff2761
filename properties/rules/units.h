// Models of the matrix units of GPUs and CPUs, after published reverse engineering and the vendors'
// manuals. Each gives the float32 sum of finite products.
#pragma once

#include <functional>
#include <span>

#include "engine/spec/sums.h"

namespace tensorlaws::testing {

/// `least_exponent` is that of the normal values of the operands' format.
using Unit = std::function<float(std::span<const Term>, int least_exponent)>;

/// Takes `block` products and the running sum, cuts each to `aligned_bits` below the greatest
/// exponent, adds them exactly, and cuts the sum to `result_bits` of fraction.
Unit nvidia_unit(std::size_t block, int aligned_bits, int result_bits = 23);

/// A tree of float32 additions over four products. It flushes operands, products and sums.
float cdna2_unit(std::span<const Term> terms, int least_exponent);

/// Cuts and adds eight products, aligns that and the running sum downwards, and rounds to nearest.
float cdna3_unit(std::span<const Term> terms, int least_exponent);

/// Fused chains over the even and the odd terms. It flushes the subnormals of float32.
float amx_unit(std::span<const Term> terms, int least_exponent);

/// Pairs of products, with each step rounded to odd and flushed.
float bfdot_unit(std::span<const Term> terms, int least_exponent);

}  // namespace tensorlaws::testing
