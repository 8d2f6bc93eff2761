#pragma once

#include <optional>

#include "engine/run/settings.h"

namespace tensorlaws {

/// For a shrunk case of a program that has large values: the greatest power of two below them such
/// that no case that was tried fails with magnitudes up to it.
std::optional<float> passing_magnitude(const Case& shrunk, const Case& as_found, Runner& runner,
                                       const RunSettings& settings);

}  // namespace tensorlaws
