// The one judge: holds a target to the oracle, and the oracle to a case's `expect`.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "engine/case/case.h"
#include "engine/case/skip.h"
#include "engine/judge/finding.h"
#include "engine/judge/known.h"
#include "engine/judge/tightness.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// How much work and time one case may take.
struct Budget {
  /// The oracle's steps for one case. Past this it is asked only for chosen cells.
  double steps = 0x1p22;
  /// After this, and `time_per_step` for each term and element of the case, a call has hung.
  Seconds timeout{10};
  Seconds time_per_step{50e-9};
  /// A call that times out is made again in a new process, and has hung only if it does so there.
  bool repeats_hangs = true;
};

/// What the judge asks and tells its caller. All are optional.
struct JudgeHooks {
  /// Whether the target has the time for that many terms and elements.
  std::function<bool(double work)> affords;
  /// How long it would take over them, by its speed so far.
  std::function<Seconds(double work)> expected_time;
  /// Told at once of each crash and hang.
  std::function<void(const Case&, const Finding&)> on_failure;
};

struct JudgeSettings {
  Budget budget;
  /// Looks for the pattern and the cause of wrong values, which takes several times as long.
  bool diagnoses = true;
  /// For a program that passes under `mixed`: sees whether it would under `strict` too.
  bool tries_strict = false;
  /// Failures that these cover are not reported as findings.
  std::shared_ptr<const KnownFindings> known = std::make_shared<KnownFindings>();
  /// The known findings that take too long to trigger repeatedly. Cases that match one are skipped.
  std::set<const KnownFinding*> avoided;
  JudgeHooks hooks;
};

/// The oracle's step budget for a saved case.
inline constexpr double kReplaySteps = 0x1p24;

struct Verdict {
  Op op;
  /// If it is set, the case was not judged.
  std::optional<Skip> skip;
  /// The target's reason for not supporting the case, if it gave one.
  std::string remark;
  std::optional<Finding> finding;
  /// The specification's refusal.
  std::optional<Refusal> refusal;
  /// How many slots were compared with the oracle, and whether they were only a sample.
  std::uint64_t cells = 0;
  bool sampled = false;
  /// How many of those slots the rules can neither pass nor fail.
  std::uint64_t undecided = 0;
  /// The elements of the case's largest tensor.
  std::uint64_t largest = 0;
  /// The case's dimensions, and their sizes.
  std::vector<std::string> dimensions;
  Dims sizes;
  /// The same call twice gave different values, and the rules let it.
  bool unsteady = false;
  /// The call timed out, and did not when it was made again.
  bool stalled = false;
  std::vector<KnownUse> known;
  /// The call's terms and elements, and its time.
  double work = 0;
  Seconds time{};
  /// With the earlier calls and the repeated ones.
  Seconds time_of_all_calls{};
  /// Of its process.
  bool was_first_call = false;
  Tightness tightness;
};

/// Throws a UserError for a case that cannot be judged: see `Specified`.
Verdict judge(const Case& test, Runner& runner, const JudgeSettings& judging = {});

}  // namespace tensorlaws
