// What the harnesses have run, and the record that each run of a campaign keeps of it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/run/summary.h"

namespace tensorlaws {

// The columns of the report's table of what was exercised. Each refusal also has a column.
inline constexpr std::string_view kAcceptedColumn = "accepted";
inline constexpr std::string_view kSplitsPrefix = "splits ";
inline constexpr std::string_view kOwnCutColumn = "own cut";
inline constexpr std::string_view kInstructionSetPrefix = "on ";

struct Activity {
  Tally tally;
  /// Inputs that the case reader was given.
  std::uint64_t texts = 0;
  /// Cases by op and column.
  std::map<std::string, Counts, std::less<>> exercised;
  /// Failing cases, by their key before shrinking.
  Counts hits;

  /// `test` must be `expanded`.
  void add(const Case& test, const Verdict& verdict, const Declaration& target);
  void add(const Activity& other);
  void reset();
};

/// libFuzzer's `cov` and `ft`.
struct Coverage {
  std::uint64_t edges = 0;
  std::uint64_t features = 0;
};

struct Sample {
  double seconds = 0;
  /// By harness.
  std::map<std::string, Coverage> coverage;
};

/// One run of `fuzz` or `merge`. Only that process writes its record, so campaigns need no lock.
struct RunRecord {
  /// Seconds since 1970.
  double started = 0;
  double seconds = 0;
  std::uint64_t seed = 0;
  Activity activity;
  /// The finding, by its file's stem, that each key of `activity.hits` shrank to.
  std::map<std::string, std::string> findings;
  std::vector<Sample> timeline;
  /// What the target was held to, unless that was exactly the specified values.
  std::string rules;
  /// The ops and the columns that the target could not be sent.
  std::vector<std::string> undeclared;
  /// True if libFuzzer chose the cases, and false if the seeded generator did.
  bool guided = true;
  /// The ops that the target declared. Empty if the release that ran it did not record them.
  std::vector<std::string> ops;
  /// See `why_too_little`.
  double min_judged = kDefaultMinJudged;
  /// What this and the earlier runs did not send.
  std::vector<std::string> untried;
};

// As JSON. Parsing throws a UserError.
std::string format_activity(const Activity& activity);
Activity parse_activity(std::string_view text);
std::string format_run(const RunRecord& run);
RunRecord parse_run(std::string_view text);

}  // namespace tensorlaws
