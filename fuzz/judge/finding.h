#pragma once

#include <cstdint>
#include <map>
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

/// A mistake that gives the wrong words.
struct Cause {
  /// The same for the same mistake in another case.
  std::string kind;
  std::string text;
};

struct Diagnosis {
  std::string pattern;
  std::vector<Cause> causes;
  /// Options, each enough alone.
  std::vector<std::string> passes_with;

  /// For that of a shrunk case, which too many mistakes explain: keeps what also holds for the case
  /// as it was found.
  void narrow_by(const Diagnosis& as_found);
};

struct Finding {
  Kind kind;
  /// What is wrong.
  std::vector<std::string> lines;
  /// The flat position in the output.
  std::optional<std::uint64_t> cell;
  /// Set if only some of the target's variants fail.
  std::string variant;
  /// What the target printed before it crashed or hung.
  std::string log;
  Diagnosis diagnosis;
  /// What a known finding could be told by: the case's facts, and the words of a wrong cell.
  std::map<std::string, std::uint64_t, std::less<>> facts;
  float specified = 0;
  float got = 0;
};

/// What is wrong, then the diagnosis.
std::vector<std::string> lines_of(const Finding& finding);

}  // namespace tensorlaws
