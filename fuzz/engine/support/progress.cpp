#include "engine/support/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace tensorlaws {

void show_progress(std::string_view line) {
  if (isatty(STDERR_FILENO) != 0) std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
}

}  // namespace tensorlaws
