// How the judge calls a target.
#pragma once

#include "engine/judge/judge.h"
#include "engine/judge/specified.h"
#include "engine/target/observe.h"

namespace tensorlaws {

Job job_for(const Case& test, const Specified& specified, const Declaration& target);

/// Allows time for the size of the job. Notes in `verdict` how the call went, and why the case is
/// skipped if it is.
Observation call(const Job& job, Runner& runner, const JudgeSettings& judging, Verdict& verdict);

}  // namespace tensorlaws
