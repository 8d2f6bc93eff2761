#pragma once

#include <cstdint>
#include <vector>

#include "engine/case/case.h"

namespace tensorlaws {

/// What tells cases apart although no branch of a kernel need do so: tail lengths, broadcast
/// patterns, classes of values, and how the work is cut. Each is a hash. No input may be seeded.
std::vector<std::uint64_t> features_of(const Case& test);

}  // namespace tensorlaws
