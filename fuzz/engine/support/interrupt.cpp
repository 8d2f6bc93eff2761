#include "engine/support/interrupt.h"

#include <atomic>
#include <csignal>

namespace tensorlaws {
namespace {

std::atomic<bool> signal_seen = false;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signal_seen = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A host starts this program as a `Process`, which blocks both signals.
  sigset_t both;
  sigemptyset(&both);
  sigaddset(&both, SIGINT);
  sigaddset(&both, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &both, nullptr);
}

void interrupt() { signal_seen = true; }

bool interrupted() { return signal_seen; }

}  // namespace tensorlaws
