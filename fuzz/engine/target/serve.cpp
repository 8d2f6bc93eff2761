#include "engine/target/serve.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <cstdio>

#include "engine/support/error.h"
#include "engine/support/process.h"
#include "engine/target/channel.h"
#include "engine/target/crashes.h"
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
  for (const PlacedCall& step : batch.steps) {
    for (const Placement& buffer : step.buffers()) memory.address_of(buffer.region);
  }
  const std::size_t before = __sanitizer_get_current_allocated_bytes();
  std::string reply = encode(perform(target, memory, batch));
  const bool grew = __sanitizer_get_current_allocated_bytes() > before + reply.capacity() + 1;
  if (!grew || __lsan_do_recoverable_leak_check() == 0) return reply;
  return encode(std::unexpected(Failure{Failure::Kind::Leak}));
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
  exit_with_channel(channel, 0);
  // Before the target is loaded, so that a runtime which handles faults itself comes first.
  const CrashHandler crashes(CrashHandler::Role::Worker, STDERR_FILENO);

  const KeepWaiting forever = [] { return true; };
  const Target* target = nullptr;
  try {
    target = &load();
    target->prepare();
  } catch (const UserError& error) {
    send_message(channel, kNotLoaded + std::string(error.what()), forever);
    return;
  }
  std::string reply = kLoaded + target->description();
  while (send_message(channel, reply, forever)) {
    const std::optional<std::string> message = receive_message(channel, forever);
    if (!message) return;
    reply = answer(*target, memory, decode_batch(*message));
  }
}

}  // namespace tensorlaws
