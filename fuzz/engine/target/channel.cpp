#include "engine/target/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <span>

namespace tensorlaws {
namespace {

/// Repeats `move`, a send or a receive that does not block, until all of `bytes` have passed.
template <class Byte, class Move>
bool transfer(int socket, short ready, std::span<Byte> bytes, const KeepWaiting& keep_waiting,
              const Move& move) {
  constexpr int kPollMilliseconds = 20;
  while (!bytes.empty()) {
    const ssize_t moved = move(bytes);
    if (moved > 0) {
      bytes = bytes.subspan(moved);
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR)) return false;
    pollfd waiting{.fd = socket, .events = ready};
    if (poll(&waiting, 1, kPollMilliseconds) <= 0 && !keep_waiting()) return false;
  }
  return true;
}

}  // namespace

bool send_message(int socket, std::string_view message, const KeepWaiting& keep_waiting) {
  const std::uint64_t size = message.size();
  // In one piece, so that the other end wakes once.
  std::string framed(reinterpret_cast<const char*>(&size), sizeof(size));
  framed += message;
  return transfer(socket, POLLOUT, std::span(framed), keep_waiting, [socket](auto rest) {
    return send(socket, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

std::optional<std::string> receive_message(int socket, const KeepWaiting& keep_waiting,
                                           std::uint64_t most_bytes) {
  const auto receive_into = [&](auto bytes) {
    return transfer(socket, POLLIN, bytes, keep_waiting, [socket](auto rest) {
      return recv(socket, rest.data(), rest.size(), MSG_DONTWAIT);
    });
  };
  std::uint64_t size = 0;
  if (!receive_into(std::span(reinterpret_cast<char*>(&size), sizeof(size)))) return std::nullopt;
  if (size > most_bytes) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_into(std::span(message))) return std::nullopt;
  return message;
}

}  // namespace tensorlaws
