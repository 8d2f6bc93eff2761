// The one judge: holds a target to the oracle, and the oracle to a case's `expect`.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "case/case.h"
#include "declaration/skip.h"
#include "judge/finding.h"
#include "known/known.h"
#include "targets/runner.h"

namespace tensorlaws {

struct Effort {
  /// The oracle's steps for one case. Past this it is asked only for chosen cells.
  double steps = 0x1p22;
  /// After this, and `time_per_step` for each term and element of the case, a call has hung.
  Seconds timeout{10};
  Seconds time_per_step{50e-9};
  /// A call that times out is made again in a new process, and has hung only if it does so there.
  bool repeats_hangs = true;
  /// A call that is still running well after this is cut off, and its case is skipped.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// Whether the target has the time for that many terms and elements. By default it has.
  std::function<bool(double work)> affords;
  /// Looks for the pattern and the cause of wrong words, which takes several times as long.
  bool diagnoses = true;
  /// What they cover is no finding.
  std::shared_ptr<const KnownFindings> known = std::make_shared<KnownFindings>();
  /// Those of them that take too long to see again and again. Cases that fit one are skipped.
  std::set<const KnownFinding*> avoided;
  /// Told at once of each crash and hang.
  std::function<void(const Case&, const Finding&)> on_failure;
};

/// For cases that someone chose to keep.
inline constexpr double kReplaySteps = 0x1p24;

struct Verdict {
  /// If it is set, the case was not judged.
  std::optional<Skip> skip;
  /// Why the target does not support it, if it said.
  std::string remark;
  std::optional<Finding> finding;
  /// The specification's refusal.
  std::optional<Refusal> refusal;
  /// How many slots were compared with the oracle, and whether those were not all.
  std::uint64_t cells = 0;
  bool sampled = false;
  /// Of those slots, the ones of which the rules cannot say whether they are right.
  std::uint64_t undecided = 0;
  /// The same call twice gave different words, and the rules let it.
  bool unsteady = false;
  /// The call timed out, and did not when it was made again.
  bool stalled = false;
  std::vector<KnownUse> known;
  /// The call's terms and elements, and its time.
  double work = 0;
  Seconds time{};
};

/// Throws a UserError for a case that cannot be judged: see `Specified`.
Verdict judge(const Case& request, Runner& runner, const Effort& effort = {});

}  // namespace tensorlaws
