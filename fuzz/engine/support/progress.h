#pragma once

#include <string_view>

namespace tensorlaws {

/// Rewrites one line of standard error, if that is a terminal. An empty line clears it.
void show_progress(std::string_view line);

}  // namespace tensorlaws
