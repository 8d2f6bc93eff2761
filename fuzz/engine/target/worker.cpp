#include "engine/target/worker.h"

#include "engine/support/builds.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/target/channel.h"
#include "engine/target/countdown.h"
#include "engine/target/load.h"
#include "engine/target/plugin_target.h"
#include "engine/target/python_worker.h"
#include "engine/target/wire.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Seconds kTimeToLoad{60};

/// Room for the copies of its tensors that a target may rightly make.
std::uint64_t room_for_copies(const Batch& batch) {
  constexpr std::uint64_t kCopies = 8;
  std::uint64_t bytes = 0;
  for (const Placement& buffer : batch.steps.front().buffers()) bytes += buffer.bytes;
  return kCopies * bytes;
}

}  // namespace

std::unique_ptr<Process> WorkerRunner::launch(const Descriptor& channel) const {
  const Path program = !command_.program.empty() ? command_.program
                       : command_.sanitized      ? sanitized_program("tensorlaws")
                                                 : "/proc/self/exe";
  if (command_.target.is_python())
    return start_python_worker(command_.target.text(), channel, memory_.file());
  return std::make_unique<Process>(
      std::vector<std::string>{program, "worker", command_.target.text()}, channel, memory_.file());
}

void WorkerRunner::start() {
  Descriptor childs_end;
  std::tie(socket_, childs_end) = make_channel();
  std::unique_ptr<Process> process = launch(std::exchange(childs_end, {}));
  Countdown countdown(kTimeToLoad);
  const std::optional<std::string> hello = receive_message(socket_.get(), [&] {
    return countdown.keep_waiting() && process->resident_bytes() < 4 * kMemoryLimit;
  });
  if (hello && hello->starts_with(kNotLoaded)) throw UserError("{}", hello->substr(1));
  if (!hello || !hello->starts_with(kLoaded)) {
    const std::string end = countdown.is_over() ? "it gave no answer" : process->end();
    const std::string output = process->output();
    throw UserError("{}: it failed while it was loaded or described ({}){}{}{}",
                    command_.target.text(), end, output.empty() ? "" : ":\n", output,
                    output.contains("ASan runtime")
                        ? "Build it with clang-19: only that compiler's sanitizers can be loaded."
                        : "");
  }
  if (!declaration_) {
    declaration_ = completed(hello->size() > 1 ? parse_declaration(hello->substr(1), *command_.ops)
                                               : own_declaration(command_.target),
                             command_.target, command_.overrides);
  }
  bytes_at_start_ = process->resident_bytes();
  was_called_ = false;
  process_ = std::move(process);
}

const Declaration& WorkerRunner::declaration() {
  if (command_.host) return command_.host->declaration();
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
  if (command_.host) return command_.host->run(batch, timeout);
  if (process_) retire_if_grown();
  if (!process_) start();
  was_called_ = true;
  // The process is put back only after a valid reply. Any other way out ends the worker.
  std::unique_ptr<Process> process = std::move(process_);
  process->forget_output();
  Countdown countdown(timeout);
  const std::uint64_t memory_limit = command_.memory_limit + room_for_copies(batch);
  bool too_large = false;
  const KeepWaiting keep_waiting = [&] {
    too_large = process->resident_bytes() > bytes_at_start_ + memory_limit;
    process->bound_output();
    return countdown.keep_waiting() && !too_large;
  };
  std::optional<std::string> message;
  if (send_message(socket_.get(), encode(batch), keep_waiting)) {
    message = receive_message(socket_.get(), keep_waiting);
  }

  const auto failure = [&]() -> Failure {
    using enum Failure::Kind;
    if (too_large) return {Memory, fmt::format("it took over {} MiB", memory_limit >> 20U)};
    if (countdown.is_over()) return {Hang, fmt::format("{:.3g} s", timeout.count())};
    return {Crash, message ? "a garbled answer" : process->end()};
  };
  std::optional<Reply> reply = decode_reply(message.value_or(""), batch.steps.size());
  if (!reply) reply = std::unexpected(failure());
  if (reply->has_value()) {
    process_ = std::move(process);
  } else {
    reply->error().log += process->output();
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
