#include "engine/target/hosting.h"

#include "engine/support/process.h"
#include "engine/target/channel.h"
#include "engine/target/crashes.h"
#include "engine/target/wire.h"

namespace tensorlaws {
namespace {

/// Handles the command's messages until it ends. `answer` gives the reply to a batch.
Hosted follow_command(Process& process, int socket, const HostHooks& hooks,
                      const std::function<std::string(const Batch&)>& answer) {
  const KeepWaiting keep_waiting = [&] {
    hooks.while_waiting();
    return true;
  };
  Hosted hosted;
  // A question for the tracer may hold all inputs of a case.
  while (const std::optional<std::string> message =
             receive_message(socket, keep_waiting, UINT64_MAX)) {
    const std::string body = message->substr(1);
    if (message->starts_with(kCallMessage))
      send_message(socket, answer(decode_batch(body)), keep_waiting);
    if (message->starts_with(kTraceMessage)) send_message(socket, hooks.trace(body), keep_waiting);
    if (message->starts_with(kProgressMessage)) hooks.progress(body);
    if (!message->starts_with(kVerdictMessage)) continue;
    hosted = {static_cast<unsigned char>(body.front()), body.substr(1)};
    break;
  }
  process.wait();
  hosted.output = process.output();
  return hosted;
}

}  // namespace

Hosted host(const Target& target, const std::vector<std::string>& command, TensorMemory& memory,
            int error, const HostHooks& hooks) {
  target.prepare();
  const CrashHandler crashes(CrashHandler::Role::Host, error);
  // The socket must outlive `process`, which would take a closed socket for a crash of the host.
  auto [socket, childs_end] = make_channel();
  Process process(command, std::exchange(childs_end, {}), memory.file(), error);
  send_message(socket.get(), kLoaded + target.description(), [] { return true; });
  return follow_command(process, socket.get(), hooks,
                        [&](const Batch& batch) { return encode(perform(target, memory, batch)); });
}

Hosted host_isolated(const StartIsolated& start, const HostHooks& hooks) {
  std::pair<Descriptor, Descriptor> channel = make_channel();
  Process process([&](const Descriptor& output) {
    return start(output.get(), channel.second.get(), channel.first.get());
  });
  channel.second = {};
  return follow_command(process, channel.first.get(), hooks, nullptr);
}

}  // namespace tensorlaws
