// The target that the kernel tests hold to the oracle.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/case/case.h"
#include "engine/judge/judge.h"
#include "engine/target/observe.h"

namespace tensorlaws::testing {

/// "kernels", unless TENSORLAWS_TARGET names a planted fault to see that the tests catch it.
std::string target_name();

/// Runs that target in a worker process, so that even a crash is a failure with a case.
Runner& target_runner();

/// Falsifies the running property on any finding.
Verdict ensure_agreement(const Case& test);

/// The same for a test that is no property.
Verdict require_agreement(const Case& test);

/// A call of an op with one float32 output, to observe without the judge.
Job job_with_shape(const Case& test, const Dims& output);

/// A tensor of full-width values.
Input dense_input(Dims shape, std::uint64_t seed);

/// The one case in `{"format": 1, "cases": [TEXT]}`.
Case parse_case(std::string_view text);

}  // namespace tensorlaws::testing
