// Whole messages over a stream socket.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tensorlaws {

/// Asked a few times a second while the other end is silent. False gives up.
using KeepWaiting = std::function<bool()>;

/// False if the other end is gone.
bool send_message(int socket, std::string_view message, const KeepWaiting& keep_waiting);

/// A target is sent no tensors as messages, and sends none. So a longer one is garbage that it
/// wrote.
inline constexpr std::uint64_t kMaxMessageBytes = 1 << 28;

/// Nothing if the other end is gone, or if the message is longer than `most_bytes`.
std::optional<std::string> receive_message(int socket, const KeepWaiting& keep_waiting,
                                           std::uint64_t most_bytes = kMaxMessageBytes);

}  // namespace tensorlaws
