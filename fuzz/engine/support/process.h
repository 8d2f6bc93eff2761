#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/support/descriptor.h"

namespace tensorlaws {

/// A child process whose standard output and error are collected. It is killed with this object.
/// Interrupts are blocked in it, so that a Ctrl-C is never taken for its crash.
class Process {
 public:
  /// The last three, if given, become the child's descriptors kChannel, kMemory and kParentsError.
  explicit Process(const std::vector<std::string>& command, const Descriptor& channel = {},
                   const Descriptor& memory = {}, int parents_error = -1);
  /// For a process that `start` creates in some other way. It must write to `output`.
  explicit Process(const std::function<pid_t(const Descriptor& output)>& start);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  static constexpr int kChannel = 3;
  static constexpr int kMemory = 4;
  static constexpr int kParentsError = 5;

  /// Not counting files and shared memory.
  std::uint64_t resident_bytes() const;

  /// Kills it if it still runs, and says how it ended.
  std::string end();

  /// Waits until the process exits by itself.
  void wait();

  /// After `end` or `wait`. Nothing if a signal ended it, or if this process ignores SIGCHLD.
  std::optional<int> exit_status() const;

  /// The last 64 KiB that it has printed since `forget_output`.
  std::string output() const;
  void forget_output();
  /// Discards the collected output if it has grown to many megabytes.
  void bound_output();

 private:
  void reap() noexcept;

  Descriptor output_;
  pid_t id_ = 0;
  bool has_ended_ = false;
  std::optional<int> status_;
};

/// Two connected sockets, for a parent and for its child's `channel`.
std::pair<Descriptor, Descriptor> make_channel();

/// For a child: from now on it exits as soon as the parent's end of its channel closes, whatever it
/// is doing then.
void exit_with_channel(int channel, int status);

/// The last 64 KiB of an open file. Empty for a terminal or a pipe.
std::string read_tail(int file);

/// "exit status 1" or "signal 11 (Segmentation fault)", from what `waitpid` gave.
std::string describe_end(int wait_status);

}  // namespace tensorlaws
