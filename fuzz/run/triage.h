// From a case that failed once to a small one that is saved.
#pragma once

#include <optional>
#include <string>

#include "run/earlier_calls.h"
#include "run/summary.h"

namespace tensorlaws {

/// Findings with one key are taken for one fault: the op, the kind and the refusal that was due.
std::string key_of(const Case& failing, Kind kind);

/// Judges the case in new processes, a few times if need be, until it fails.
std::optional<Finding> reproduce(const Case& failing, const RunSettings& settings);

/// Sees the case fail again in a new process, and shrinks it. If no earlier calls make it fail
/// there, it stays as it is and is marked. An interrupt leaves it as far as it has got.
Reported triage(
    const Case& failing, const Finding& finding, const std::string& origin,
    const RunSettings& settings, const History& history = [] { return std::vector<Case>(); });

}  // namespace tensorlaws
