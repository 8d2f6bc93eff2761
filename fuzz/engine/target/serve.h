// The target's side of worker.h and host.h.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/target/channel.h"
#include "engine/target/memory.h"
#include "engine/target/target.h"

namespace tensorlaws {

/// For a worker: loads the target, and makes calls until the runner is gone.
void serve(const std::function<const Target&()>& load, int channel, TensorMemory& memory);

struct Hosted {
  /// Nothing if a signal ended it.
  std::optional<int> status;
  std::string output;
};

/// Runs a tensorlaws command that has `--hosted`, and makes its calls on this thread. `memory` must
/// be `shared`. An exception from the target or from `while_waiting` ends the command. If this
/// process crashes or hangs in a call, the report goes to the descriptor `error`.
Hosted host(const Target& target, const std::vector<std::string>& command, TensorMemory& memory,
            int error, const std::function<void()>& while_waiting);

}  // namespace tensorlaws
