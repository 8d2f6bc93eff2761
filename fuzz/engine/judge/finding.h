#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorlaws {

/// docs/reference/command-line.md says what each means. Their names are public.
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

/// A mistake that gives the wrong values.
struct Cause {
  /// Identifies the mistake across cases.
  std::string kind;
  std::string text;
};

struct Diagnosis {
  std::string pattern;
  std::vector<Cause> causes;
  /// Command-line options, each of which alone makes the case pass.
  std::vector<std::string> passes_with;

  /// Too many mistakes can explain a shrunk case. This keeps only what also holds for the case
  /// before shrinking.
  void narrow_by(const Diagnosis& as_found);
};

struct Finding {
  Kind kind;
  /// What is wrong.
  std::vector<std::string> lines;
  /// The flat position in `output`.
  std::optional<std::uint64_t> cell;
  std::size_t output = 0;
  /// Set if only some of the target's variants fail.
  std::string variant;
  /// What the target printed before it crashed or hung.
  std::string log;
  Diagnosis diagnosis;
  /// What an entry for a known finding can match on: the case's facts, and a wrong cell's values.
  std::map<std::string, std::uint64_t, std::less<>> facts;
  float specified = 0;
  float got = 0;
};

/// What is wrong, then the diagnosis.
std::vector<std::string> lines_of(const Finding& finding);

}  // namespace tensorlaws
