#include "engine/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>
#include <thread>

#include "engine/support/error.h"
#include "engine/support/interrupt.h"

namespace tensorlaws {
namespace {

Descriptor make_output() {
  Descriptor output(memfd_create("output", MFD_CLOEXEC));
  if (!output.is_open()) throw std::system_error(errno, std::generic_category(), "memfd_create");
  // Appending lets `forget_output` truncate the file under the child.
  fcntl(output.get(), F_SETFL, O_APPEND);
  return output;
}

/// Duplicates a descriptor to a number that cannot clash with the child's fixed descriptors.
Descriptor dup_above_reserved(int number) {
  return Descriptor(number >= 0 ? fcntl(number, F_DUPFD_CLOEXEC, Process::kParentsError + 1) : -1);
}

}  // namespace

Process::Process(const std::function<pid_t(const Descriptor&)>& start)
    : output_(make_output()), id_(start(output_)) {}

Process::Process(const std::vector<std::string>& command, const Descriptor& channel,
                 const Descriptor& memory, int parents_error)
    : output_(make_output()) {
  const Descriptor moved = dup_above_reserved(memory.get());
  const Descriptor own_error = dup_above_reserved(parents_error);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output_.get(), STDERR_FILENO);
  if (channel.is_open()) posix_spawn_file_actions_adddup2(&files, channel.get(), kChannel);
  if (moved.is_open()) posix_spawn_file_actions_adddup2(&files, moved.get(), kMemory);
  if (own_error.is_open()) posix_spawn_file_actions_adddup2(&files, own_error.get(), kParentsError);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  const sigset_t blocked = interrupt_signals();
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> texts = command;
  std::vector<char*> arguments(texts.size() + 1);
  std::ranges::transform(texts, arguments.begin(), [](std::string& text) { return text.data(); });
  const int error = posix_spawn(&id_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw UserError("cannot start {}: {}", command[0], std::generic_category().message(error));
  }
}

Process::~Process() { reap(); }

void Process::reap() noexcept {
  if (has_ended_) return;
  kill(id_, SIGKILL);
  wait();
}

void Process::wait() {
  for (int status = 0; !has_ended_;) {
    if (waitpid(id_, &status, 0) == id_) status_ = status;
    has_ended_ = status_ || errno != EINTR;
  }
}

std::uint64_t Process::resident_bytes() const {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::uint64_t shared_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> mapped_pages >> resident_pages >>
      shared_pages;
  return (resident_pages - shared_pages) * sysconf(_SC_PAGESIZE);
}

std::string Process::end() {
  reap();
  return status_ ? describe_end(*status_) : "an unknown status";
}

std::optional<int> Process::exit_status() const {
  if (!status_ || !WIFEXITED(*status_)) return std::nullopt;
  return WEXITSTATUS(*status_);
}

std::string Process::output() const { return read_tail(output_.get()); }

void Process::forget_output() {
  if (ftruncate(output_.get(), 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "ftruncate");
  }
}

void Process::bound_output() {
  constexpr off_t kMostBytes = 64 << 20;
  struct stat status{};
  if (fstat(output_.get(), &status) == 0 && status.st_size > kMostBytes) forget_output();
}

std::pair<Descriptor, Descriptor> make_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void exit_with_channel(int channel, int status) {
  std::thread([channel, status] {
    pollfd closed{.fd = channel, .events = POLLRDHUP};
    while (poll(&closed, 1, -1) <= 0) {
    }
    std::_Exit(status);
  }).detach();
}

std::string read_tail(int file) {
  constexpr off_t kKept = 1 << 16;
  struct stat status{};
  if (fstat(file, &status) != 0) return "";
  std::string text(std::min(status.st_size, kKept), '\0');
  const ssize_t read = pread(file, text.data(), text.size(), status.st_size - std::ssize(text));
  text.resize(std::max<ssize_t>(read, 0));
  return text;
}

std::string describe_end(int wait_status) {
  if (WIFEXITED(wait_status)) return fmt::format("exit status {}", WEXITSTATUS(wait_status));
  const char* description = sigdescr_np(WTERMSIG(wait_status));
  return fmt::format("signal {} ({})", WTERMSIG(wait_status),
                     description ? description : "unknown");
}

}  // namespace tensorlaws
