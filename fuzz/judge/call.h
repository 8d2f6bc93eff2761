// How the judge calls a target.
#pragma once

#include "judge/judge.h"
#include "judge/specified.h"

namespace tensorlaws {

Job job_for(const Case& request, const Specified& specified);

/// Allows time for the size of the job.
Observation call(const Job& job, const Specified& specified, Runner& runner, const Effort& effort);

}  // namespace tensorlaws
