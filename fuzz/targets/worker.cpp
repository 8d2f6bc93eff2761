#include "targets/worker.h"

#include "support/builds.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "targets/channel.h"
#include "targets/plugin_target.h"
#include "targets/wire.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Seconds kTimeToLoad{60};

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

/// Room for the copies of its tensors that a target may rightly make.
std::uint64_t room_for_copies(const Batch& batch) {
  constexpr std::uint64_t kCopies = 8;
  std::uint64_t bytes = batch.steps.front().output.bytes;
  for (const Placement& input : batch.steps.front().inputs) bytes += input.bytes;
  return kCopies * bytes;
}

}  // namespace

void WorkerRunner::start() {
  const Path program = !command_.program.empty() ? command_.program
                       : command_.sanitized      ? sanitized_program("tensorlaws")
                                                 : "/proc/self/exe";
  Descriptor childs_end;
  std::tie(socket_, childs_end) = make_channel();
  auto process =
      std::make_unique<Process>(std::vector<std::string>{program, "worker", command_.target},
                                std::exchange(childs_end, {}), memory_.file());
  Patience patience(kTimeToLoad);
  const std::optional<std::string> hello = receive_message(socket_.get(), [&] {
    return patience.keep_waiting() && process->resident_bytes() < 4 * kMemoryLimit;
  });
  if (hello && hello->starts_with(kNotLoaded)) throw UserError("{}", hello->substr(1));
  if (!hello || !hello->starts_with(kLoaded)) {
    const std::string end = patience.is_over() ? "it gave no answer" : process->end();
    const std::string output = process->output();
    throw UserError("{}: it failed while it was loaded or described ({}){}{}{}", command_.target,
                    end, output.empty() ? "" : ":\n", output,
                    output.contains("ASan runtime")
                        ? "Build it with clang-19: only that compiler's sanitizers can be loaded."
                        : "");
  }
  if (!declaration_) {
    declaration_ = hello->size() > 1 ? parse_declaration(hello->substr(1))
                                     : make_target(command_.target)->declaration();
    declaration_->rules = command_.overrides.applied_to(declaration_->rules);
  }
  bytes_at_start_ = process->resident_bytes();
  was_called_ = false;
  process_ = std::move(process);
}

const Declaration& WorkerRunner::declaration() {
  if (!declaration_) start();
  return *declaration_;
}

/// Memory that piles up over many calls is not the fault of the one that reaches the limit.
void WorkerRunner::retire_if_grown() {
  if (Clock::now() - last_weighed_ < std::chrono::milliseconds(20)) return;
  last_weighed_ = Clock::now();
  if (process_->resident_bytes() > bytes_at_start_ + command_.memory_limit / 2) retire();
}

Reply WorkerRunner::run(const Batch& batch, Seconds timeout) {
  if (process_) retire_if_grown();
  if (!process_) start();
  was_called_ = true;
  // Kept only after a sound answer. Any other way out ends the worker.
  std::unique_ptr<Process> process = std::move(process_);
  process->forget_output();
  Patience patience(timeout);
  const std::uint64_t memory_limit = command_.memory_limit + room_for_copies(batch);
  bool too_large = false;
  const KeepWaiting keep_waiting = [&] {
    too_large = process->resident_bytes() > bytes_at_start_ + memory_limit;
    process->bound_output();
    return patience.keep_waiting() && !too_large;
  };
  std::optional<std::string> message;
  if (send_message(socket_.get(), encode(batch), keep_waiting)) {
    message = receive_message(socket_.get(), keep_waiting);
  }

  const auto failure = [&]() -> Failure {
    using enum Failure::Kind;
    if (too_large) return {Memory, fmt::format("it took over {} MiB", memory_limit >> 20U)};
    if (patience.is_over()) return {Hang, fmt::format("{:.3g} s", timeout.count())};
    return {Crash, message ? "a garbled answer" : process->end()};
  };
  std::optional<Reply> reply = decode_reply(message.value_or(""), batch.steps.size());
  if (!reply) reply = std::unexpected(failure());
  if (reply->has_value()) {
    process_ = std::move(process);
  } else {
    reply->error().log = process->output();
  }
  return *std::move(reply);
}

Declaration ask_declaration(WorkerCommand& command) {
  try {
    return WorkerRunner(command).declaration();
  } catch (const UserError& error) {
    if (command.sanitized || !asks_for_sanitizers(error.what())) throw;
  }
  command.sanitized = true;
  return WorkerRunner(command).declaration();
}

}  // namespace tensorlaws
