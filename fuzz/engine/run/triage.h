// From a case that failed once to a small one that is saved.
#pragma once

#include <optional>
#include <string>

#include "engine/run/earlier_calls.h"
#include "engine/run/summary.h"

namespace tensorlaws {

/// The op, the kind and the specified refusal. Findings with the same key count as one fault.
std::string key_of(const Case& failing, Kind kind);

/// Judges the case in new processes, a few times if need be, until it fails.
std::optional<Finding> reproduce(const Case& failing, const RunSettings& settings);

/// Reproduces the failure in a new process, and shrinks it. If it does not reproduce, even after
/// the earlier calls, it is left unshrunk and marked. An interrupt, or a worker that cannot be
/// started, keeps the progress so far.
Reported triage(
    const Case& failing, const Finding& finding, const std::string& origin,
    const RunSettings& settings, const History& history = [] { return std::vector<Case>(); });

}  // namespace tensorlaws
