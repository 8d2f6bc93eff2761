#include "engine/support/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include <poll.h>
#include "engine/support/descriptor.h"
#include "engine/support/error.h"

namespace tensorlaws {
namespace {

[[noreturn]] void fail(const Path& path, std::string_view action, int error) {
  throw UserError("{}: cannot {}: {}", path.string(), action,
                  std::generic_category().message(error));
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

/// How long the other end of a named pipe has to open it. A plain `open` would wait for ever.
constexpr int kPipeMilliseconds = 1000;

void make_blocking(const Descriptor& file) {
  ::fcntl(file.get(), F_SETFL, ::fcntl(file.get(), F_GETFL) & ~O_NONBLOCK);
}

void write_to_stream(const Path& path, std::string_view text) {
  constexpr int kStep = 10;
  for (int waited = 0; waited < kPipeMilliseconds; waited += kStep) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK));
    if (!stream.is_open() && errno == ENXIO && std::filesystem::is_fifo(path)) {
      ::poll(nullptr, 0, kStep);
      continue;
    }
    if (stream.is_open()) make_blocking(stream);
    if (!stream.is_open() || !write_all(stream.get(), text)) fail(path, "write", errno);
    return;
  }
  throw UserError("{}: cannot write: it is a pipe (FIFO) that nothing reads", path.string());
}

}  // namespace

std::string read_file(const Path& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) fail(path, "read", errno);
  pollfd written{.fd = file.get(), .events = POLLIN};
  ::poll(&written, 1, kPipeMilliseconds);
  make_blocking(file);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (std::cmp_less_equal(status.st_size, limit) && text.size() <= limit) {
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size == 0 && text.empty() && S_ISFIFO(status.st_mode)) {
      throw UserError("{}: cannot read: it is a pipe (FIFO) that nothing writes to", path.string());
    }
    if (size == 0) return text;
    if (size < 0 && errno != EINTR) fail(path, "read", errno);
    if (size > 0) text.append(block.data(), size);
  }
  throw UserError("{}: the file is larger than the limit of {} MiB", path.string(), limit >> 20U);
}

void write_atomically(const Path& path, std::string_view text) {
  std::error_code error;
  // Renaming over /dev/stdout or a pipe would replace it instead of writing to it.
  if (std::filesystem::is_other(path, error) || std::filesystem::is_symlink(path, error)) {
    const Path real = std::filesystem::canonical(path, error);
    const bool is_stream = path.parent_path() == "/dev" || !std::filesystem::is_regular_file(real);
    return is_stream ? write_to_stream(path, text) : write_atomically(real, text);
  }
  if (path.has_parent_path()) {
    std::filesystem::create_directories(path.parent_path(), error);
    if (error) fail(path, "write", error.value());
  }
  // Not named by the process id: machines that share a folder repeat those.
  const Path temporary = path.parent_path() / fmt::format(".{:08x}.tmp", std::random_device()());
  const Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) fail(path, "write", errno);
  if (!write_all(file.get(), text) || ::fsync(file.get()) != 0 ||
      ::rename(temporary.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    ::unlink(temporary.c_str());
    fail(path, "write", cause);
  }
}

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) fail("standard output", "write", errno);
}

void fill_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(number, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace tensorlaws
