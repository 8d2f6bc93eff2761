#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/descriptor.h"

namespace tensorlaws {

/// A child process whose standard output and error are collected. It is killed with this object.
/// Interrupts are blocked in it, so that a Ctrl-C is never taken for its crash.
class Process {
 public:
  /// `channel`, if given, becomes the child's descriptor kChannel.
  explicit Process(const std::vector<std::string>& command, const Descriptor& channel = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  static constexpr int kChannel = 3;

  /// Whether it has ended. Does not block.
  bool has_ended();

  /// Kills it if it still runs, and says how it ended, as in "signal 11 (Segmentation fault)".
  std::string end();

  /// The last 64 KiB that it has printed since `forget_output`.
  std::string output() const;
  void forget_output();

 private:
  Descriptor output_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace tensorlaws
