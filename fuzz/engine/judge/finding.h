#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/spec/rules.h"
#include "engine/tensor/dtype.h"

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
  Mode,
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
  /// It is a loss of precision. Those are easily taken for one another in a small case.
  bool is_narrowing = false;
  /// For a mistake in a narrow type: the allowance that stands for it.
  std::optional<Allowance> allowance;
  /// It would show with ordinary values too, so it cannot explain a failure that needs extreme
  /// ones.
  bool shows_at_any_scale = false;
};

struct Diagnosis {
  std::string pattern;
  std::vector<Cause> causes;
  /// Command-line options, each of which alone makes the case pass.
  std::vector<std::string> passes_with;
  /// A cell is wrong in any order and with every allowance.
  bool is_beyond_allowances = false;
  /// Says which extreme value the failure needs, if it needs one.
  std::string extreme_value;
  /// A program's allowances widen many steps at once, so that one may fit a gross mistake too.
  bool has_broad_allowances = false;

  /// Too many mistakes can explain a shrunk case. This keeps only what also holds for the case
  /// before shrinking.
  void narrow_by(const Diagnosis& as_found);

  /// Keeps only what a saved finding's message also says, for the same reason.
  void narrow_by(std::string_view message);

  /// An allowance for a loss of precision admits many a small mistake of another kind too. Once a
  /// cause is known, only the allowance that stands for it is worth naming.
  void drop_misleading_options();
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
  /// What the target printed before it crashed or hung, and its backtrace.
  std::string log;
  /// The line that names an access to a fence, if there was one.
  std::string access;
  Diagnosis diagnosis;
  /// What an entry for a known finding can match on: the case's facts, and a wrong cell's values.
  std::map<std::string, std::uint64_t, std::less<>> facts;
  float specified = 0;
  float got = 0;
  DType type = DType::Float32;
};

/// What is wrong, then the diagnosis.
std::vector<std::string> lines_of(const Finding& finding);

}  // namespace tensorlaws
