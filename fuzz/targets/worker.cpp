#include "targets/worker.h"

#include <sys/resource.h>

#include "support/builds.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "targets/channel.h"
#include "targets/wire.h"

// Null in a build without AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" __attribute__((weak)) int __lsan_do_recoverable_leak_check();
extern "C" __attribute__((weak)) std::size_t __sanitizer_get_current_allocated_bytes();
// NOLINTEND(bugprone-reserved-identifier)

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

/// Room for the copies of a job's buffers that observing it makes.
std::uint64_t buffer_bytes(const Job& job) {
  constexpr std::uint64_t kBytesPerElement = 128;
  std::uint64_t elements = job.slots();
  for (const Input& input : job.request.inputs) elements += data_size(input);
  std::uint64_t bytes = kBytesPerElement * elements;
  for (const Case& earlier : job.request.after) bytes += buffer_bytes({earlier, job.earlier_shape});
  return bytes;
}

/// LeakSanitizer's search takes long, so it runs only after a job that left more allocated.
std::string answer(const Target& target, const Job& job) {
  if (__lsan_do_recoverable_leak_check == nullptr) return encode(observe(target, job));
  const std::size_t before = __sanitizer_get_current_allocated_bytes();
  std::string reply = encode(observe(target, job));
  const bool grew = __sanitizer_get_current_allocated_bytes() > before + reply.capacity() + 1;
  if (!grew || __lsan_do_recoverable_leak_check() == 0) return reply;
  return encode(Observation{.failure = Observation::Failure::Leak});
}

}  // namespace

void WorkerRunner::start() {
  const Path program = !command_.program.empty() ? command_.program
                       : command_.sanitized      ? sanitized_program("tensorlaws")
                                                 : "/proc/self/exe";
  Descriptor childs_end;
  std::tie(socket_, childs_end) = make_channel();
  auto process = std::make_unique<Process>(
      std::vector<std::string>{program, "worker", command_.target}, std::exchange(childs_end, {}));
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
  // Kept only after a sound answer. Any other way out ends the worker.
  std::unique_ptr<Process> process = std::move(process_);
  process->forget_output();
  Patience patience(timeout);
  const std::uint64_t memory_limit = command_.memory_limit + buffer_bytes(job);
  bool too_large = false;
  const KeepWaiting keep_waiting = [&] {
    too_large = process->resident_bytes() > memory_limit;
    return patience.keep_waiting() && !too_large;
  };
  std::optional<std::string> reply;
  if (send_message(socket_.get(), encode(job), keep_waiting)) {
    reply = receive_message(socket_.get(), keep_waiting);
  }

  using enum Observation::Failure;
  Observation observation =
      reply       ? decode_observation(*reply)
      : too_large ? Observation{.failure = Memory,
                                .cause = fmt::format("it took over {} MiB", memory_limit >> 20U)}
      : patience.is_over()
          ? Observation{.failure = Hang, .cause = fmt::format("{:.3g} s", timeout.count())}
          : Observation{.failure = Crash, .cause = process->end()};
  if (observation.failure == None) {
    process_ = std::move(process);
  } else {
    observation.log = process->output();
  }
  return observation;
}

void serve(const Target& target) {
  // Shrinking a crash would write hundreds of core files.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  exit_with_channel();

  const KeepWaiting forever = [] { return true; };
  std::string reply = "ready";
  while (send_message(Process::kChannel, reply, forever)) {
    const std::optional<std::string> message = receive_message(Process::kChannel, forever);
    if (!message) return;
    Case request;
    reply = answer(target, decode_job(*message, request));
  }
}

}  // namespace tensorlaws
