#pragma once

#include <optional>

#include "engine/run/settings.h"

namespace tensorlaws {

/// The input value of a shrunk case that is furthest from 1, if it is extreme and no case that was
/// tried fails without such values. Shrinking alone keeps one wherever it is the simplest way to
/// fail.
std::optional<float> needed_extreme_value(const Case& shrunk, const Case& as_found, Runner& runner,
                                          const RunSettings& settings);

}  // namespace tensorlaws
