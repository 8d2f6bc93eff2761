#include "engine/target/host.h"

#include "engine/support/error.h"
#include "engine/target/channel.h"
#include "engine/target/countdown.h"
#include "engine/target/load.h"
#include "engine/target/wire.h"

namespace tensorlaws {
namespace {

/// A job may ask for a trace while the main thread tells of progress.
std::mutex host_channel_mutex;

}  // namespace

std::string ask_hosts_tracer(const std::string& question) {
  const KeepWaiting keep_waiting = [] { return !interrupted(); };
  const std::scoped_lock lock(host_channel_mutex);
  std::optional<std::string> answer;
  if (send_message(Process::kChannel, kTraceMessage + question, keep_waiting))
    answer = receive_message(Process::kChannel, keep_waiting);
  if (answer) return *std::move(answer);
  interrupt();
  throw Interrupted{};
}

void tell_host_progress(std::string_view line) {
  const std::scoped_lock lock(host_channel_mutex);
  if (!send_message(Process::kChannel, kProgressMessage + std::string(line),
                    [] { return !interrupted(); }))
    interrupt();
}

void tell_host_verdict(int status, std::string_view report) {
  send_message(Process::kChannel,
               fmt::format("{}{}{}", kVerdictMessage, static_cast<char>(status), report),
               [] { return true; });
}

Host::Host(const Catalogue& ops, const TargetName& name, const Overrides& overrides) {
  const std::optional<std::string> hello =
      receive_message(Process::kChannel, [] { return !interrupted(); });
  if (!hello || !hello->starts_with(kLoaded)) throw UserError("--hosted: there is no host");
  declaration_ = completed(parse_declaration(hello->substr(1), ops), name, overrides);
}

Reply Host::run(const Batch& batch, Seconds timeout) {
  if (lost_) throw Interrupted{};
  if (const std::scoped_lock lock(mutex_); !progress_.empty())
    tell_host_progress(std::exchange(progress_, {}));
  Countdown countdown(timeout);
  const KeepWaiting keep_waiting = [&] { return countdown.keep_waiting(); };
  // If the host is already gone, this call is not what killed it.
  if (!send_message(Process::kChannel, kCallMessage + encode(batch), keep_waiting)) {
    interrupt();
    throw Interrupted{};
  }
  const std::optional<std::string> message = receive_message(Process::kChannel, keep_waiting);
  if (std::optional<Reply> reply = decode_reply(message.value_or(""), batch.steps.size())) {
    // Every later call would fail too, and the shrinker would blame the smallest case.
    lost_ = !*reply && reply->error().kind == Failure::Kind::Gpu;
    if (lost_) interrupt();
    return *std::move(reply);
  }
  // A Ctrl-C ends the host too.
  if (interrupted()) throw Interrupted{};
  lost_ = true;
  interrupt();
  return std::unexpected(
      countdown.is_over() ? Failure{Failure::Kind::Hang, fmt::format("{:.3g} s", timeout.count())}
                          : Failure{Failure::Kind::Crash, "a crash of the process that ran it"});
}

void Host::set_progress(std::string line) {
  const std::scoped_lock lock(mutex_);
  progress_ = std::move(line);
}

void Host::say_if_lost(std::string_view text) const {
  if (lost_) std::ignore = write(Process::kParentsError, text.data(), text.size());
}

}  // namespace tensorlaws
