#pragma once

#include <cfenv>
#include <optional>
#include <string>
#include <string_view>

namespace tensorlaws {

/// Sees whether a call changes this thread's floating-point mode, and restores the mode.
class FloatModeWatch {
 public:
  /// The call starts in `mode`, or else in the current mode.
  explicit FloatModeWatch(const std::optional<std::fenv_t>& mode);
  FloatModeWatch(const FloatModeWatch&) = delete;
  FloatModeWatch& operator=(const FloatModeWatch&) = delete;
  ~FloatModeWatch() { std::fesetenv(&callers_); }

  /// "it now rounds upward", or an empty text.
  std::string change() const;

 private:
  struct Mode {
    std::string_view rounding;
    /// x86 has a second unit, for long double, with a mode of its own.
    int reported_rounding;
    bool flushes_operands;
    bool flushes_results;
  };

  static Mode probe();

  std::fenv_t callers_{};
  Mode before_{};
};

}  // namespace tensorlaws
