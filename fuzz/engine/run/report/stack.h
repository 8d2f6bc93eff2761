#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tensorlaws {

/// The target's innermost frames, from the log of a crash: the native ones, then Python's.
std::vector<std::string> frames_in(std::string_view log);

}  // namespace tensorlaws
