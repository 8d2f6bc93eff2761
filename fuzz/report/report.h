// A summary for people, for programs and for CI servers.
#pragma once

#include <string>

#include "run/summary.h"

namespace tensorlaws {

/// The command that shows the finding again.
std::string replay_command(const Reported& reported);

/// The block that starts with FAIL.
std::string format_finding(const Reported& reported);

std::string format_reader_finding(const Path& file);

/// Every finding, then the totals. Errors are not in it: they go to standard error.
std::string format_text(const Summary& summary);

std::string format_json(const Summary& summary);
std::string format_junit(const Summary& summary);

}  // namespace tensorlaws
