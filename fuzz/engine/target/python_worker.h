#pragma once

#include <memory>
#include <string>

#include "engine/support/process.h"

namespace tensorlaws {

/// Importing a library takes seconds, and a crash needs hundreds of new workers to shrink. So one
/// Python imports it, and each worker is forked from that. Throws a UserError if it cannot be.
std::unique_ptr<Process> start_python_worker(const std::string& target, const Descriptor& channel,
                                             const Descriptor& memory);

/// From now on the target's workers come from a Python that already has it, at this socket.
void adopt_fork_server(const std::string& target, Descriptor socket);

}  // namespace tensorlaws
