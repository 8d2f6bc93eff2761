#include "campaign/harness/runtime.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "campaign/harness/protocol.h"
#include "engine/support/error.h"
#include "engine/support/process.h"
#include "engine/target/channel.h"
#include "faults/fault.h"

namespace tensorlaws::harness {
namespace {

// libFuzzer's exit statuses.
constexpr int kTimeoutStatus = 70;
constexpr int kMemoryStatus = 71;
constexpr int kInterruptStatus = 72;
constexpr int kErrorStatus = 77;

/// The latest input, in memory that the supervisor and its child share. A longer input is
/// truncated, which matters only to the reader harness.
struct SharedLastInput {
  enum class State : std::uint8_t { None, Running, Returned, Saved } state;
  std::size_t size;
  std::array<std::uint8_t, 1 << 20> bytes;
  /// The plug-in's description, null-terminated.
  std::array<char, (1 << 16) + 1> description;
};

SharedLastInput* latest = nullptr;
pid_t child = 0;
bool has_fixed_runs = false;
volatile std::sig_atomic_t was_told_to_stop = 0;

Options& mutable_options() {
  static Options options;
  return options;
}

/// From "order=any". False if there is no such option.
bool set_override(std::string_view text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  const std::string_view value = text.substr(std::min(equals + 1, text.size()));
  // Only a flag comes without "=".
  return (equals < text.size() || text == "saturate") &&
         mutable_options().overrides.set(text.substr(0, equals), value);
}

void parse_options(std::span<char*> arguments) {
  Options& options = mutable_options();
  Path known_file;
  for (const std::string_view argument : arguments) {
    has_fixed_runs |= argument.starts_with("-runs=");
    if (argument.starts_with(kTargetFlag)) {
      options.target = std::string(argument.substr(kTargetFlag.size()));
    } else if (argument.starts_with(kOutFlag)) {
      options.out = argument.substr(kOutFlag.size());
    } else if (argument.starts_with(kKnownFlag)) {
      known_file = argument.substr(kKnownFlag.size());
    } else if (argument == kCampaignFlag) {
      options.in_campaign = true;
      if (const char* target = std::getenv(kTargetVariable)) options.target = target;
      if (const char* file = std::getenv(kKnownVariable)) known_file = file;
    } else if (argument.starts_with("--") && !set_override(argument.substr(2))) {
      // libFuzzer would ignore it, and `--target X` would then test the wrong thing.
      throw UserError(
          "unknown option {}; there are {}TARGET, {}DIR, {}FILE, --order=ORDER, --allow=NAME, --dtype=TYPE, --out-dtype=TYPE, --saturate, --values=LOW,HIGH, "
          "and libFuzzer's in -help=1",
          argument, kTargetFlag, kOutFlag, kKnownFlag);
    }
  }
  if (!known_file.empty())
    options.known = std::make_shared<KnownFindings>(read_known(known_file, built_in_ops()));
}

const Target& target() {
  static const std::unique_ptr<Target> kTarget =
      load_target_or_fault(options().target, built_in_ops());
  return *kTarget;
}

/// The kind of finding, if any, that the child's exit status implies for its latest input.
std::optional<Kind> cause_of_death(int wait_status) {
  const int status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
  if (status == kInterruptStatus || status == kCannotSave || was_told_to_stop != 0) {
    return std::nullopt;
  }
  if (latest->state == SharedLastInput::State::Returned) {
    if (status == kMemoryStatus) return Kind::Memory;
    return status == kErrorStatus ? std::optional(Kind::Leak) : std::nullopt;
  }
  if (latest->state != SharedLastInput::State::Running) return std::nullopt;
  if (status == kTimeoutStatus) return Kind::Hang;
  return status == kMemoryStatus ? Kind::Memory : Kind::Crash;
}

[[noreturn]] void supervise(const CrashHandler& on_crash) {
  struct sigaction forward{};
  forward.sa_flags = SA_RESTART;
  forward.sa_handler = [](int number) {
    was_told_to_stop = 1;
    kill(child, number);
  };
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}) sigaction(number, &forward, nullptr);
  int status = 0;
  waitpid(child, &status, 0);
  if (const std::optional<Kind> kind = cause_of_death(status)) {
    // Under a campaign standard error is a file that can be read back.
    const Finding finding{.kind = *kind,
                          .lines = {"the harness ended with " + describe_end(status)},
                          .log = read_tail(STDERR_FILENO)};
    save_or_exit([&] { on_crash(std::span(latest->bytes).first(latest->size), finding); });
    send_activity();
    // A target that calls _exit(0) has not passed.
    if (status == 0) std::_Exit(kErrorStatus);
  }
  std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/// Sending runs code that the reader's harness has instrumented, and so counts as an input's
/// coverage. If the clock chose that input, a seed would not fix a run.
bool is_time_to_send() {
  static std::uint64_t inputs = 0;
  if (has_fixed_runs) return inputs++ % 16 == 0;
  static auto last_sent = std::chrono::steady_clock::time_point();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_sent < std::chrono::milliseconds(250)) return false;
  last_sent = now;
  return true;
}

}  // namespace

void start(int count, char** arguments, const CrashHandler& on_crash) {
  save_or_exit([&] {
    parse_options(std::span(arguments, count).subspan(1));
    void* shared = mmap(nullptr, sizeof(SharedLastInput), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    latest = static_cast<SharedLastInput*>(shared);
    child = shared == MAP_FAILED ? -1 : fork();
    if (child < 0) throw UserError("cannot start the fuzzing process");
  });
  if (child > 0) supervise(on_crash);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // After the fork, which a plug-in's threads would not survive.
  save_or_exit([] { std::ranges::copy(target().description(), latest->description.begin()); });
  if (!options().in_campaign) return;
  exit_with_channel(Process::kChannel, kInterruptStatus);
  activity();  // Constructed before `atexit`, so that it outlives the handler.
  std::atexit(send_activity);
}

const Options& options() { return mutable_options(); }

Runner& runner() {
  static LocalRunner local(target(), options().overrides);
  return local;
}

const Declaration& declaration() {
  static const Declaration kDeclaration = [] {
    Declaration declared = options().target.is_plugin()
                               ? parse_declaration(latest->description.data(), built_in_ops())
                               : target().declaration();
    declared.apply(options().overrides);
    return declared;
  }();
  return kDeclaration;
}

Activity& activity() {
  static Activity unsent;
  return unsent;
}

void send_activity() {
  if (!options().in_campaign) return;
  Activity message;
  message.add(activity());
  send_message(Process::kChannel, format_activity(message), [] { return true; });
  activity().reset();
}

Running::Running(InputBytes input) {
  latest->size = std::min(input.size(), latest->bytes.size());
  std::ranges::copy(input.first(latest->size), latest->bytes.begin());
  latest->state = SharedLastInput::State::Running;
}

Running::~Running() {
  latest->state = SharedLastInput::State::Returned;
  if (is_time_to_send()) send_activity();
}

void abort_saved() {
  latest->state = SharedLastInput::State::Saved;
  std::abort();
}

void save_or_exit(const std::function<void()>& save) {
  try {
    save();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tensorlaws: %s\n", error.what());
    std::_Exit(kCannotSave);
  }
}

}  // namespace tensorlaws::harness

// NOLINTBEGIN(bugprone-reserved-identifier)
/// The default quarantine is 256 MB, for each of a campaign's jobs.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=32"; }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }
// NOLINTEND(bugprone-reserved-identifier)
