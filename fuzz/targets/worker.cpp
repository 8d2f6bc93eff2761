#include "targets/worker.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "support/error.h"
#include "support/interrupt.h"
#include "targets/channel.h"
#include "targets/wire.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

/// Counts only the time during which this process was looking, so that a machine that slept, or a
/// job that was stopped and continued, does not accuse the target.
class Patience {
 public:
  explicit Patience(Seconds timeout) : left_(timeout) {}

  bool keep_waiting() {
    if (interrupted()) throw Interrupted{};
    const Clock::time_point now = Clock::now();
    left_ -= std::min<Seconds>(now - last_, Seconds(0.5));
    last_ = now;
    return !is_over();
  }

  bool is_over() const { return left_ <= Seconds::zero(); }

 private:
  Seconds left_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace

void WorkerRunner::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_ = Descriptor(ends[0]);
  auto process = std::make_unique<Process>(
      std::vector<std::string>{command_.program, "worker", command_.target}, Descriptor(ends[1]));
  Patience patience(Seconds(60));
  if (!receive_message(socket_.get(), [&] { return patience.keep_waiting(); })) {
    const std::string end = process->end();
    throw UserError("the target {} did not start ({}): {}", command_.target, end,
                    process->output());
  }
  process_ = std::move(process);
}

Observation WorkerRunner::run(const Job& job, Seconds timeout) {
  if (!process_) start();
  // Kept only after a whole answer. Any other way out ends the worker.
  std::unique_ptr<Process> process = std::move(process_);
  process->forget_output();
  Patience patience(timeout);
  const KeepWaiting keep_waiting = [&] { return patience.keep_waiting(); };
  if (send_message(socket_.get(), encode(job), keep_waiting)) {
    if (const std::optional<std::string> reply = receive_message(socket_.get(), keep_waiting)) {
      process_ = std::move(process);
      return decode_observation(*reply);
    }
  }
  const std::string end = process->end();
  if (patience.is_over()) {
    return {.failure = Observation::Failure::Hang,
            .cause = fmt::format("{:.3g} s", timeout.count()),
            .log = process->output()};
  }
  return {.failure = Observation::Failure::Crash, .cause = end, .log = process->output()};
}

void serve(const Target& target) {
  // Shrinking a crash would write hundreds of core files.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // A target that hangs never looks at the socket again, and must not outlive a killed runner.
  std::thread([] {
    pollfd closed{.fd = Process::kChannel, .events = POLLRDHUP};
    while (poll(&closed, 1, -1) <= 0) {
    }
    std::_Exit(0);
  }).detach();

  const KeepWaiting forever = [] { return true; };
  std::string reply = "ready";
  while (send_message(Process::kChannel, reply, forever)) {
    const std::optional<std::string> message = receive_message(Process::kChannel, forever);
    if (!message) return;
    Case request;
    reply = encode(observe(target, decode_job(*message, request)));
  }
}

}  // namespace tensorlaws
