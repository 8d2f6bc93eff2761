#pragma once

#include <cstdint>
#include <vector>

#include "engine/generate/generate.h"

namespace tensorlaws {

/// Cases with the layer shapes of current transformers, as far as the op and the target's limits
/// have them. A dimension's name, or else its place, says which size of a layer it gets.
std::vector<Case> model_cases(const Op& op, const Focus& focus, std::uint64_t seed);

}  // namespace tensorlaws
