// A case: one request, how it is run, and what is known of its answer.
// docs/reference/case-files.md is the format on disk.
#pragma once

#include <algorithm>
#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/case/overrides.h"
#include "engine/spec/rules.h"
#include "engine/spec/spec.h"
#include "engine/tensor/view.h"

namespace tensorlaws {

/// Which end of each buffer touches a page that cannot be read.
enum class Fence : std::uint8_t { None, End, Start };

/// What fills guards, gaps and unwritten cells: one of two NaNs, or of two large finite values.
/// Only the judge uses `Faint`, a tiny value that any arithmetic would change. No file has it.
enum class Poison : std::uint8_t { Signalling, Quiet, Highest, Lowest, Faint };

/// Where a request's tensors lie in memory, and what surrounds them.
struct Layout {
  /// By the input's position. Only a target that takes strides gets them.
  std::map<std::size_t, View> views;
  /// How far past a 512-byte boundary buffers start, unless they are fenced: none, one number for
  /// all, or one for each input and then each output. See `offset_of`.
  std::vector<int> offsets;
  Fence fence = Fence::None;
  Poison poison = Poison::Signalling;
  /// Inputs whose memory would be the same get one buffer.
  bool shared = false;
  /// By the output's position. Only a target that takes strided outputs gets them.
  std::map<std::size_t, View> output_views;

  std::optional<View> view_of(std::size_t input) const {
    const auto found = views.find(input);
    return found == views.end() ? std::nullopt : std::optional(found->second);
  }

  /// In elements, or in steps of the target's alignment if that is more.
  int offset_of(std::size_t buffer) const {
    return offsets.empty() ? 0 : offsets[std::min(buffer, offsets.size() - 1)];
  }
};

/// How a target is asked to do its work.
struct Schedule {
  /// The work is cut into 2^splits pieces.
  std::optional<int> splits;
  /// Runs the pieces in shuffled order on this many plain threads, instead of on oneTBB.
  std::optional<int> threads;
  /// The call is made again, to see whether the values change.
  bool twice = false;
  /// How many threads call the target at once. Only a target that declares it gets more than one.
  int callers = 1;
};

/// A tensor for each output, or a refusal.
using Expectation = std::expected<std::vector<Tensor>, Refusal>;

/// What a case file records of its finding. Only `output` and `cell` have an effect: that cell is
/// always judged.
struct SavedFinding {
  std::string target;
  std::string kind;
  std::string message;
  std::optional<std::uint64_t> cell;
  std::string origin;
  std::string shrunk_from;
  /// Only the sanitized build shows it.
  bool sanitized = false;
  /// It failed again in a new process.
  bool reproduced = true;
  /// It also passed in some runs.
  bool intermittent = false;
  /// What the target was held to, and the options that made it so.
  Rules rules;
  Overrides overrides;
  /// The output that `cell` is in.
  std::size_t output = 0;
};

struct Case {
  Request request;
  // The specified result depends on neither of these two.
  Layout layout;
  Schedule schedule;
  /// Cases that the target is called with first, in order, and that are not judged. They show what
  /// a target wrongly keeps from one call to the next. They have no `after` of their own.
  std::vector<Case> after;
  std::optional<Expectation> expect;
  std::optional<SavedFinding> finding;
  std::string name;
  std::string note;
};

/// The case with its seeded inputs replaced by their elements, in its earlier calls too.
Case expanded(Case test);

/// The op on the same inputs, views and arguments, and nothing else of the case.
Case bare_call(const Case& test);

struct CaseFile {
  std::string note;
  std::vector<Case> cases;
};

}  // namespace tensorlaws
