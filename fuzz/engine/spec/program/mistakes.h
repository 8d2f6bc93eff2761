// Usual mistakes in a fused kernel, each as a change to its program.
#pragma once

#include "engine/spec/program/program.h"

namespace tensorlaws {

/// Whether a step combines the values of each row, or the terms of a product.
bool combines_terms(const Step& step);

// Each changes the steps at these positions, which all combine terms.

/// Only the first `kept` terms count.
Program without_tail(const Program& program, std::span<const std::size_t> positions,
                     std::uint32_t kept);

/// A softmax gives every share, but only the first `kept` terms count in its denominator.
Program with_short_denominator(const Program& program, std::span<const std::size_t> positions,
                               std::uint32_t kept);

/// Zeros after the last term count as terms, up to this length.
Program with_padding(const Program& program, std::span<const std::size_t> positions,
                     std::uint32_t length);

/// A softmax takes the exponentials of its logits as they are.
Program without_maximum(const Program& program, std::span<const std::size_t> positions);

}  // namespace tensorlaws
