// The one judge: holds a target to the oracle, and the oracle to a case's `expect`.
#pragma once

#include <cstdint>
#include <optional>

#include "case/case.h"
#include "judge/finding.h"
#include "targets/observe.h"

namespace tensorlaws {

struct Effort {
  /// The oracle's steps for one case. Past this it is asked only for chosen cells.
  double steps = 0x1p22;
  /// After this, and `time_per_step` for each step of the case, a call has hung.
  Seconds timeout{10};
  Seconds time_per_step{50e-9};
};

/// For cases that someone chose to keep.
inline constexpr double kReplaySteps = 0x1p24;

struct Verdict {
  std::optional<Finding> finding;
  /// The specification's refusal.
  std::optional<Refusal> refusal;
  /// How many slots were compared with the oracle, and whether those were not all.
  std::uint64_t cells = 0;
  bool sampled = false;
};

/// Throws a UserError for a case that cannot be judged: see `Specified`.
Verdict judge(const Case& request, Runner& runner, const Effort& effort = {});

}  // namespace tensorlaws
