#include "engine/target/serve.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <cstdio>

#include "engine/support/error.h"
#include "engine/support/process.h"
#include "engine/target/gpu/gpu.h"
#include "engine/target/wire.h"

// Null in a build without AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" __attribute__((weak)) int __lsan_do_recoverable_leak_check();
extern "C" __attribute__((weak)) std::size_t __sanitizer_get_current_allocated_bytes();
// NOLINTEND(bugprone-reserved-identifier)

namespace tensorlaws {
namespace {

/// LeakSanitizer's search takes long, so it runs only after a batch that left more allocated.
std::string answer(const Target& target, TensorMemory& memory, const Batch& batch) {
  if (__lsan_do_recoverable_leak_check == nullptr) return encode(perform(target, memory, batch));
  for (const Step& step : batch.steps) {
    for (const Placement& buffer : step.buffers()) memory.address_of(buffer.region);
  }
  const std::size_t before = __sanitizer_get_current_allocated_bytes();
  std::string reply = encode(perform(target, memory, batch));
  const bool grew = __sanitizer_get_current_allocated_bytes() > before + reply.capacity() + 1;
  if (!grew || __lsan_do_recoverable_leak_check() == 0) return reply;
  return encode(std::unexpected(Failure{Failure::Kind::Leak}));
}

void answer_all(const Target& target, int channel, const KeepWaiting& keep_waiting,
                const std::function<std::string(const Batch&)>& answer_one) {
  std::string reply = kLoaded + target.description();
  while (send_message(channel, reply, keep_waiting)) {
    const std::optional<std::string> message = receive_message(channel, keep_waiting);
    if (!message) return;
    reply = answer_one(decode_batch(*message));
  }
}

}  // namespace

void serve(const std::function<const Target&()>& load, int channel, TensorMemory& memory) {
  // Shrinking a crash would write hundreds of core files.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // A crash must not lose the last lines that the target printed.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  // A program that the target starts must not keep the channel open when this one ends.
  for (const int passed : {channel, memory.file().get()}) fcntl(passed, F_SETFD, FD_CLOEXEC);
  exit_with_channel(channel);

  const KeepWaiting forever = [] { return true; };
  const Target* target = nullptr;
  try {
    target = &load();
    if (target->declaration().on_gpu) the_gpu();
  } catch (const UserError& error) {
    send_message(channel, kNotLoaded + std::string(error.what()), forever);
    return;
  }
  answer_all(*target, channel, forever,
             [&](const Batch& batch) { return answer(*target, memory, batch); });
}

Hosted host(const Target& target, const std::vector<std::string>& command, TensorMemory& memory,
            int error, const std::function<void()>& while_waiting) {
  if (target.declaration().on_gpu) the_gpu();
  // The socket must outlive `process`, which would take a closed socket for a crash of the host.
  auto [socket, childs_end] = make_channel();
  Process process(command, std::exchange(childs_end, {}), memory.file(), error);
  const KeepWaiting keep_waiting = [&] {
    while_waiting();
    return true;
  };
  answer_all(target, socket.get(), keep_waiting,
             [&](const Batch& batch) { return encode(perform(target, memory, batch)); });
  process.wait();
  return {process.exit_status(), process.output()};
}

}  // namespace tensorlaws
