// How the judge calls a target.
#pragma once

#include "judge/judge.h"
#include "judge/specified.h"
#include "targets/observe.h"

namespace tensorlaws {

Job job_for(const Case& request, const Specified& specified, const Declaration& target);

/// Allows time for the size of the job. Notes in `verdict` how the call went, and why the case is
/// skipped if it is.
Observation call(const Job& job, Runner& runner, const Effort& effort, Verdict& verdict);

}  // namespace tensorlaws
