// A case may have failed only because of what earlier calls left behind in the target.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/run/settings.h"

namespace tensorlaws {

/// Returns the cases that the same process ran before the failing one, in order.
using History = std::function<std::vector<Case>()>;

/// The case with the shortest `after` found that makes it fail in a new process.
std::optional<Case> with_earlier_calls(const Case& failing, const History& history,
                                       const RunSettings& settings);

}  // namespace tensorlaws
