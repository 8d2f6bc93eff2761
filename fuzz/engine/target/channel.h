// Whole messages over a stream socket.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace tensorlaws {

/// Asked a few times a second while the other end is silent. False gives up.
using KeepWaiting = std::function<bool()>;

/// False if the other end is gone.
bool send_message(int socket, std::string_view message, const KeepWaiting& keep_waiting);

/// Nothing if the other end is gone.
std::optional<std::string> receive_message(int socket, const KeepWaiting& keep_waiting);

}  // namespace tensorlaws
