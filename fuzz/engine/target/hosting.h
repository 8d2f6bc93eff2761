// The host's side of host.h.
#pragma once

#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/target/memory.h"
#include "engine/target/target.h"

namespace tensorlaws {

/// An exception from any of them ends the command.
struct HostHooks {
  /// Called often while the command is silent.
  std::function<void()> while_waiting = [] {};
  /// Gets a line that says how far the command is.
  std::function<void(std::string_view)> progress = [](std::string_view /*line*/) {};
  /// Answers a question for the tracer of a reference: see tracer.h.
  std::function<std::string(std::string_view)> trace;
};

struct Hosted {
  /// The status that the command reported, with its JSON report. Nothing if it did not get that
  /// far. Its exit status is not used, since a process that ignores SIGCHLD cannot know that.
  std::optional<int> status;
  std::string report;
  std::string output;
};

/// Runs a tensorlaws command that has `--hosted`, and makes its calls on this thread. `memory` must
/// be `shared`. If this process crashes or hangs in a call, the report goes to the descriptor
/// `error`.
Hosted host(const Target& target, const std::vector<std::string>& command, TensorMemory& memory,
            int error, const HostHooks& hooks);

/// Starts a command that has `--isolated`, with these descriptors as its output and its channel. No
/// child may keep `hosts_end` open, or the command would not notice the end of the host.
using StartIsolated = std::function<pid_t(int output, int channel, int hosts_end)>;

/// Waits for a command that makes its calls in workers.
Hosted host_isolated(const StartIsolated& start, const HostHooks& hooks);

}  // namespace tensorlaws
