#pragma once

namespace tensorlaws {

/// From now on the first SIGINT or SIGTERM only sets `interrupted`. A second one kills.
void catch_interrupts();

bool interrupted();

/// Has the effect of such a signal.
void interrupt();

/// Thrown out of a wait that an interrupt has cut short.
struct Interrupted {};

}  // namespace tensorlaws
