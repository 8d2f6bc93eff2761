// Checks the values in one output of an accepted request.
#pragma once

#include <vector>

#include "engine/judge/judge.h"
#include "engine/judge/specified.h"
#include "engine/target/observe.h"

namespace tensorlaws {

/// One output of a call that passed `check_call`, and what it is held to.
struct OutputUnderTest {
  const Job& job;
  const SpecifiedOutput& specified;
  const std::vector<Run>& runs;
  const Rules& rules;
  /// Another call has shown that poison in this output was computed, and not left there.
  bool is_all_written = false;

  Elements output_of(const Run& run) const { return run.outputs[specified.number()]; }
};

/// Every slot was written, and the chosen ones have values that the rules admit. The oracle's
/// program and the case's `expect` must give the specified values too.
void check_values(const OutputUnderTest& tested, const JudgeSettings& judging,
                  KnownMatches& matches, Verdict& verdict);

}  // namespace tensorlaws
