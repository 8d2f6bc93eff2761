// Checks a C++ function from a unit test. It needs C++17, and the CMake target tensorlaws::check.
#pragma once

#include <tensorlaws/plugin.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace tensorlaws {

struct CheckOptions {
  std::uint64_t seed = 1;
  std::uint64_t cases = 10000;
  /// The folder for findings. By default it is under `findings/`, and named after the description's
  /// name or its ops.
  std::string out;
  /// A file of known findings.
  std::string known;
  /// The tensorlaws program, which generates the cases and judges the outputs.
  std::string command = TENSORLAWS_COMMAND;
  /// A pass needs this share of cases that were neither skipped nor undecided. With 0, one is
  /// enough.
  double min_judged = 0.05;
  /// For the op "reference": a PyTorch function, as "FILE.py:FUNCTION". It needs the Python package
  /// in `python3`.
  std::string reference{};
  /// Each input of a built-in op, or each argument of the reference in order, as in
  /// "x=float16[rows, cols]".
  std::vector<std::string> inputs{};
  /// Also ask for the gradients of the reference's float inputs.
  bool grad = false;
  /// What a dimension may be, as in "dim=64,128" or
  /// "seq=128:4097:128".
  std::vector<std::string> sizes{};
};

struct CheckResult {
  /// As the program's exit status: 0 all cases pass, 1 a finding, 2 an error or too little judged.
  int status = 2;
  std::string report;

  explicit operator bool() const { return status == 0; }

  friend std::ostream& operator<<(std::ostream& stream, const CheckResult& result) {
    return stream << '\n' << result.report;
  }
};

/// `description` and `kernel` stand for a plug-in's tensorlaws_describe and tensorlaws_run. The
/// kernel is called on this thread, and on others only if it declares "concurrent". Saved findings
/// run first. If the kernel crashes, the case is saved.
TENSORLAWS_EXPORT CheckResult check_kernel(const std::string& description,
                                           const std::function<int(const tensorlaws_call&)>& kernel,
                                           const CheckOptions& options = {});

}  // namespace tensorlaws
