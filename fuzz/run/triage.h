// From a case that failed once to a small one that is saved.
#pragma once

#include <optional>
#include <string>

#include "run/pool.h"
#include "run/summary.h"

namespace tensorlaws {

/// Findings with one key are taken for one fault: the op, the kind and the refusal that was due.
std::string key_of(const Case& failing, const Finding& finding);

/// Judges the case in new processes, a few times if need be, until it fails.
std::optional<Finding> reproduce(const Case& failing, Kind kind, const RunSettings& settings);

/// Shrinks the case and sees it fail again in a new process. If it does not, the result is the
/// unshrunk case, marked so. The case records the finding, with `origin`, and what is expected.
Reported triage(const Case& failing, const Finding& finding, const std::string& origin,
                const RunSettings& settings);

/// Writes the case into `folder` under a name of its own, with any log beside it, and sets `file`.
void save(Reported& reported, const Path& folder);

}  // namespace tensorlaws
