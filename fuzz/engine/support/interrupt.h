#pragma once

#include <csignal>

namespace tensorlaws {

/// SIGINT, SIGTERM and SIGHUP.
sigset_t interrupt_signals();

/// From now on the first of those signals only sets `interrupted`. A second SIGINT or SIGTERM
/// kills.
void catch_interrupts();

bool interrupted();

/// Has the effect of such a signal.
void interrupt();

/// Thrown out of a wait that an interrupt has cut short.
struct Interrupted {};

/// Makes a closed pipe or a file size limit fail the write, instead of killing the process. Also
/// undoes an inherited SIG_IGN of SIGCHLD, under which every child's exit status would be lost.
void reset_signals();

}  // namespace tensorlaws
