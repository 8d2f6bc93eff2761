// The target that the kernel tests hold to the oracle.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "case/case.h"
#include "judge/judge.h"

namespace tensorlaws::testing {

/// "kernels", unless TENSORLAWS_TARGET names a planted fault to see that the tests catch it.
std::string target_name();

/// Runs it in a worker process, so that a crash too is a failure with a case.
Runner& target_runner();

/// Falsifies the running property on any finding.
Verdict ensure_agreement(const Case& request);

/// The same for a test that is no property.
Verdict require_agreement(const Case& request);

/// A tensor of full-width words.
Input dense_input(Dims shape, std::uint64_t seed);

/// The one case in `{"format": 1, "cases": [TEXT]}`.
Case parse_case(std::string_view text);

}  // namespace tensorlaws::testing
