#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlaws {

/// docs/command-line.md says what each means. Their names are public.
enum class Kind : std::uint8_t {
  Value,
  Unwritten,
  Shape,
  Refusal,
  Guard,
  Input,
  Pieces,
  Crash,
  Hang,
  Leak,
  Memory,
  Expect,
  Oracle,
};

std::string_view name(Kind kind);
std::optional<Kind> kind_named(std::string_view text);

struct Finding {
  Kind kind;
  /// What is wrong, then what is known of the cause.
  std::vector<std::string> lines;
  /// The flat position in the output.
  std::optional<std::uint64_t> cell;
  /// Set if only some of the target's variants fail.
  std::string variant;
  /// What the target printed before it crashed or hung.
  std::string log;
};

}  // namespace tensorlaws
