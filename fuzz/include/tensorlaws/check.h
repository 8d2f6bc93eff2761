// Checks a C++ function from a unit test. It needs C++17, and the CMake target tensorlaws::check.
#pragma once

#include <tensorlaws/plugin.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>

namespace tensorlaws {

struct CheckOptions {
  std::uint64_t seed = 1;
  std::uint64_t cases = 10000;
  /// Where findings are saved. By default, under `findings/`, the description's name or its ops.
  std::string out;
  /// A file of known findings.
  std::string known;
  /// The tensorlaws program, which generates and judges.
  std::string command = TENSORLAWS_COMMAND;
};

struct CheckResult {
  /// As the program's: 0 all agree, 1 a finding, 2 an error or nothing judged.
  int status = 2;
  std::string report;

  explicit operator bool() const { return status == 0; }

  friend std::ostream& operator<<(std::ostream& stream, const CheckResult& result) {
    return stream << '\n' << result.report;
  }
};

/// `description` and `kernel` are a plug-in's two functions. The kernel is called on this thread.
/// Findings that were saved before run first. If it crashes, the case is saved.
TENSORLAWS_EXPORT CheckResult check_kernel(const std::string& description,
                                           const std::function<int(const tensorlaws_call&)>& kernel,
                                           const CheckOptions& options = {});

}  // namespace tensorlaws
