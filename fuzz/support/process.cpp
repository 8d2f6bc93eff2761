#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "support/error.h"

namespace tensorlaws {

Process::Process(const std::vector<std::string>& command, const Descriptor& channel)
    : output_(memfd_create("output", MFD_CLOEXEC)) {
  if (!output_.is_open()) throw std::system_error(errno, std::generic_category(), "memfd_create");
  // Appending lets `forget_output` truncate the file under the child.
  fcntl(output_.get(), F_SETFL, O_APPEND);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output_.get(), STDERR_FILENO);
  if (channel.is_open()) posix_spawn_file_actions_adddup2(&files, channel.get(), kChannel);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  sigaddset(&blocked, SIGTERM);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  std::vector<std::string> words = command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const int error = posix_spawn(&id_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw UserError("cannot start {}: {}", command[0], std::generic_category().message(error));
  }
}

Process::~Process() { end(); }

bool Process::has_ended() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) == id_) status_ = status;
  return status_.has_value();
}

std::string Process::end() {
  int status = status_.value_or(0);
  if (!status_) {
    kill(id_, SIGKILL);
    waitpid(id_, &status, 0);
    status_ = status;
  }
  if (WIFEXITED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  const char* description = sigdescr_np(WTERMSIG(status));
  return fmt::format("signal {} ({})", WTERMSIG(status), description ? description : "unknown");
}

std::string Process::output() const {
  constexpr off_t kKept = 1 << 16;
  const off_t size = std::max<off_t>(lseek(output_.get(), 0, SEEK_END), 0);
  std::string text(std::min(size, kKept), '\0');
  const ssize_t read = pread(output_.get(), text.data(), text.size(), size - std::ssize(text));
  text.resize(std::max<ssize_t>(read, 0));
  return text;
}

void Process::forget_output() {
  if (ftruncate(output_.get(), 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "ftruncate");
  }
}

}  // namespace tensorlaws
