#pragma once

#include "engine/run/summary.h"

namespace tensorlaws {

/// One case, and above all a small one, fits several mistakes. This calls the target on more cases
/// of the op, and drops the causes and the options that they contradict. It also notes if
/// the failure needs extreme values.
void cross_check(Reported& shrunk, const Case& as_found, const RunSettings& settings);

}  // namespace tensorlaws
