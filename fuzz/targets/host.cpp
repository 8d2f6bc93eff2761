#include "targets/host.h"

#include "support/error.h"
#include "targets/channel.h"
#include "targets/patience.h"
#include "targets/wire.h"

namespace tensorlaws {

Host::Host(const Overrides& overrides) {
  const std::optional<std::string> hello =
      receive_message(Process::kChannel, [] { return !interrupted(); });
  if (!hello || !hello->starts_with(kLoaded)) throw UserError("--hosted: there is no host");
  declaration_ = parse_declaration(hello->substr(1));
  declaration_.apply(overrides);
}

Reply Host::run(const Batch& batch, Seconds timeout) {
  if (lost_) throw Interrupted{};
  Patience patience(timeout);
  const KeepWaiting keep_waiting = [&] { return patience.keep_waiting(); };
  // A host that is gone before the call was not ended by it.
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
      patience.is_over() ? Failure{Failure::Kind::Hang, fmt::format("{:.3g} s", timeout.count())}
                         : Failure{Failure::Kind::Crash, "a crash of the process that ran it"});
}

void Host::say_if_lost(std::string_view text) const {
  if (lost_) std::ignore = write(Process::kParentsError, text.data(), text.size());
}

}  // namespace tensorlaws
