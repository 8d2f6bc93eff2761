// Builds plug-ins as a user does, and reads what the program says of them.
#pragma once

#include <string>
#include <string_view>

#include "testing/shell.h"

namespace tensorlaws::testing {

/// A folder with one plug-in in it, as `mine.so`.
class PluginShell : public Shell {
 public:
  /// `source` is relative to properties/plugins/libraries. `compiler` may have flags.
  explicit PluginShell(std::string_view source, std::string_view compiler = "cc -std=c99 -pedantic",
                       std::string_view libraries = "-lm");

  /// Runs `check` on it with these variables, which must give the status, and writes `r.json`.
  std::string check(int status, std::string_view variables, std::string_view options) const;

  /// Of the last `check`.
  nlohmann::json report() const;
};

}  // namespace tensorlaws::testing
