#include "engine/target/host.h"

#include "engine/support/error.h"
#include "engine/target/channel.h"
#include "engine/target/countdown.h"
#include "engine/target/wire.h"

namespace tensorlaws {

Host::Host(const Catalogue& ops, const Overrides& overrides) {
  const std::optional<std::string> hello =
      receive_message(Process::kChannel, [] { return !interrupted(); });
  if (!hello || !hello->starts_with(kLoaded)) throw UserError("--hosted: there is no host");
  declaration_ = parse_declaration(hello->substr(1), ops);
  declaration_.apply(overrides);
}

Reply Host::run(const Batch& batch, Seconds timeout) {
  if (lost_) throw Interrupted{};
  Countdown countdown(timeout);
  const KeepWaiting keep_waiting = [&] { return countdown.keep_waiting(); };
  // If the host is already gone, this call is not what killed it.
  if (!send_message(Process::kChannel, encode(batch), keep_waiting)) {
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

void Host::say_if_lost(std::string_view text) const {
  if (lost_) std::ignore = write(Process::kParentsError, text.data(), text.size());
}

}  // namespace tensorlaws
