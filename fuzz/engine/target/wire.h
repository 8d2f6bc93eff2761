// The messages between a runner and its worker. Both are the same release, so the encoding may
// change freely.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/target/runner.h"

namespace tensorlaws {

// A worker's first message is one of these letters, then the target's description or the error.
inline constexpr char kLoaded = '+';
inline constexpr char kNotLoaded = '!';

// A message to a host is one of these letters, then a batch, a line that says how far the run is,
// or the exit status as one byte and the JSON report.
inline constexpr char kCallMessage = 'c';
inline constexpr char kProgressMessage = 'p';
inline constexpr char kTraceMessage = 't';
inline constexpr char kVerdictMessage = 'v';

std::string encode(const Batch& batch);
Batch decode_batch(const std::string& message);

std::string encode(const Reply& reply);

/// The target may have corrupted the reply. Nothing unless it is a valid reply for that many steps.
std::optional<Reply> decode_reply(std::string_view message, std::size_t steps);

}  // namespace tensorlaws
