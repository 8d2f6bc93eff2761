#include "engine/support/interrupt.h"

#include <atomic>
#include <csignal>

namespace tensorlaws {
namespace {

std::atomic<bool> signal_seen = false;

}  // namespace

sigset_t interrupt_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signal_seen = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // A closed terminal may send SIGHUP twice, and nohup ignores it on purpose.
  if (std::signal(SIGHUP, action.sa_handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  // A host starts this program as a `Process`, which blocks these signals.
  const sigset_t signals = interrupt_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void reset_signals() {
  // Unlike SIG_IGN, a handler is not passed on to the programs that a target starts.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int /*signal*/) {});
  std::signal(SIGCHLD, SIG_DFL);
}

void interrupt() { signal_seen = true; }

bool interrupted() { return signal_seen; }

}  // namespace tensorlaws
