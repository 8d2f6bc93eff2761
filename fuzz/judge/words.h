// The words of an accepted request.
#pragma once

#include <vector>

#include "judge/judge.h"
#include "judge/specified.h"
#include "targets/observe.h"

namespace tensorlaws {

/// A call whose conduct was right, and what it is held to.
struct Trial {
  const Job& job;
  const Specified& specified;
  const std::vector<Run>& runs;
  const Rules& rules;
};

/// Every slot was written, and the chosen ones have words that the rules admit. The oracle's
/// program and the case's `expect` must give the specified words too.
void check_words(const Trial& trial, const Effort& effort, Excuses& excuses, Verdict& verdict);

}  // namespace tensorlaws
