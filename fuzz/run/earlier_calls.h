// A case may have failed only because of what earlier calls left behind in the target.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "run/settings.h"

namespace tensorlaws {

/// Gives the cases that the failing one's process was called with before it, in order.
using History = std::function<std::vector<Case>()>;

/// The case with an `after`, as short as was found, with which it fails in a new process.
std::optional<Case> with_earlier_calls(const Case& failing, const History& history,
                                       const RunSettings& settings);

}  // namespace tensorlaws
