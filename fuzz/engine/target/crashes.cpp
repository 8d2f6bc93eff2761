#include "engine/target/crashes.h"

#include <execinfo.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>

namespace tensorlaws {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

/// The innermost native frames, without those of the handler.
struct Backtrace {
  std::array<void*, 32> all{};
  std::span<void*> frames;

  [[gnu::noinline]] explicit Backtrace(int skipped) {
    const int depth = backtrace(all.data(), static_cast<int>(all.size()));
    frames = std::span(all).first(depth).subspan(std::min(skipped + 1, depth));
  }

  /// It allocates nothing, since the crash may be the allocator's.
  void write_to(int log) const {
    std::ignore = write(log, kBacktraceLabel.data(), kBacktraceLabel.size());
    backtrace_symbols_fd(frames.data(), static_cast<int>(frames.size()), log);
  }

  std::string text() const {
    const std::unique_ptr<char*, void (*)(void*)> lines(
        backtrace_symbols(frames.data(), static_cast<int>(frames.size())), std::free);
    return fmt::format("{}{}\n", kBacktraceLabel,
                       fmt::join(std::span(lines.get(), lines ? frames.size() : 0), "\n"));
  }
};

std::string_view access_verb([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  constexpr int kWriteBit = 2;
  const greg_t error = static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR];
  return (error & kWriteBit) != 0 ? "written" : "read";
#else
  return "accessed";
#endif
}

}  // namespace

/// Signal handlers belong to the process, so all CrashHandlers share this.
struct CrashSignals {
  /// Recursive, in case a handler itself crashes.
  std::recursive_mutex mutex;
  int users = 0;
  bool is_host = false;
  int log = STDERR_FILENO;
  std::array<struct sigaction, kCrashSignals.size()> previous{};
  std::vector<WatchedCall*> calls;

  /// Never freed, since it is used at exit.
  static CrashSignals& shared() {
    static CrashSignals& signals = *new CrashSignals;
    return signals;
  }

  void install() {
    // Its first call loads a library, which a handler must not do.
    const Backtrace first(0);
    static const int kAtExit [[maybe_unused]] = std::atexit(on_exit);
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (std::size_t at = 0; at < previous.size(); ++at)
      sigaction(kCrashSignals[at], &action, &previous[at]);
  }

  void uninstall() const {
    for (std::size_t at = 0; at < previous.size(); ++at) {
      // A library that the target loaded may have put its own handler in since.
      struct sigaction current{};
      sigaction(kCrashSignals[at], &previous[at], &current);
      if (current.sa_sigaction != on_signal) sigaction(kCrashSignals[at], &current, nullptr);
    }
  }

  /// Returns whether the access can be tried again. It comes from a kernel's loop and not from
  /// within the allocator, so this may allocate.
  bool handle_fence(const std::byte* address, std::string_view verb, const Backtrace& trace) const {
    for (WatchedCall* call : calls) {
      const std::optional<FencedBuffer> buffer = call->locate_(address);
      if (!buffer) continue;
      const std::string line =
          fmt::format("{}{}\n", kAccessLabel,
                      show_access(buffer->name, buffer->bytes.size(), buffer->element_size,
                                  address - buffer->bytes.data(), verb));
      const bool goes_on = is_host || (buffer->absorbs_writes && verb != "read");
      if (goes_on && buffer->pages->open_fences(address)) {
        call->opened_.push_back(buffer->pages);
        if (call->survived_.empty()) call->survived_ = line + trace.text();
        return true;
      }
      std::ignore = write(log, line.data(), line.size());
    }
    return false;
  }

  static void on_signal(int number, siginfo_t* info, void* context) {
    const Backtrace trace(2);
    CrashSignals& signals = shared();
    const std::scoped_lock lock(signals.mutex);
    const bool is_fault = info->si_code > 0;
    if (number == SIGSEGV && is_fault &&
        signals.handle_fence(static_cast<const std::byte*>(info->si_addr), access_verb(context),
                             trace)) {
      return;
    }
    if (!signals.calls.empty()) trace.write_to(signals.log);
    // The handler that was there before gets the signal next. A fault repeats by itself.
    const auto at = std::ranges::find(kCrashSignals, number) - kCrashSignals.begin();
    sigaction(number, &signals.previous[at], nullptr);
    if (!is_fault || number == SIGTRAP) std::raise(number);
  }

  static void on_exit() {
    CrashSignals& signals = shared();
    // A child that the target forked may have got the mutex locked.
    const std::unique_lock lock(signals.mutex, std::try_to_lock);
    const auto is_exiting = [](const WatchedCall* call) { return call->thread_ == gettid(); };
    if (!lock || signals.users == 0 || std::ranges::none_of(signals.calls, is_exiting)) return;
    Backtrace(1).write_to(signals.log);
    if (signals.is_host) std::_Exit(EXIT_FAILURE);
  }
};

CrashHandler::CrashHandler(Role role, int log) {
  CrashSignals& signals = CrashSignals::shared();
  const std::scoped_lock lock(signals.mutex);
  signals.is_host = role == Role::Host;
  signals.log = log;
  if (signals.users++ == 0) signals.install();
  if (signals.is_host) return;
  // A stack overflow leaves no room for the handler.
  static std::array<std::byte, 1 << 18> room;
  const stack_t stack{.ss_sp = room.data(), .ss_size = room.size()};
  sigaltstack(&stack, nullptr);
}

CrashHandler::~CrashHandler() {
  CrashSignals& signals = CrashSignals::shared();
  const std::scoped_lock lock(signals.mutex);
  if (--signals.users == 0) signals.uninstall();
}

WatchedCall::WatchedCall(Locate locate) : locate_(std::move(locate)), thread_(gettid()) {
  CrashSignals& signals = CrashSignals::shared();
  const std::scoped_lock lock(signals.mutex);
  signals.calls.push_back(this);
}

WatchedCall::~WatchedCall() {
  CrashSignals& signals = CrashSignals::shared();
  const std::scoped_lock lock(signals.mutex);
  std::erase(signals.calls, this);
  for (const std::shared_ptr<const FencedPages>& pages : opened_) pages->close_fences();
}

}  // namespace tensorlaws
