// What the process that calls a target does when the target crashes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/target/access.h"

namespace tensorlaws {

// In a log, the first begins the line that names an access to a fence, and the second is followed
// by a line for each native frame.
inline constexpr std::string_view kAccessLabel = "Out of bounds: ";
inline constexpr std::string_view kBacktraceLabel = "Backtrace:\n";

/// While one lives, a crash in a watched call is described in `log`, and then takes its course.
class CrashHandler {
 public:
  /// A host cannot be started again. So there an access to a fence is let through and noted, and
  /// `exit(0)` in a call does not end the process as a success.
  enum class Role : std::uint8_t { Worker, Host };

  CrashHandler(Role role, int log);
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
  ~CrashHandler();
};

/// Marks a call of a target. Without a CrashHandler it has no effect.
class WatchedCall {
 public:
  /// Gives the buffer that has this address in one of its fences.
  using Locate = std::function<std::optional<FencedBuffer>(const std::byte*)>;

  explicit WatchedCall(Locate locate);
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;
  ~WatchedCall();

  /// The log of the first access that was let through, or an empty text.
  const std::string& survived() const { return survived_; }

 private:
  friend struct CrashSignals;

  Locate locate_;
  pid_t thread_;
  std::string survived_;
  std::vector<std::shared_ptr<const FencedPages>> opened_;
};

}  // namespace tensorlaws
