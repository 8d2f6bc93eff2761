#pragma once

#include "engine/run/summary.h"

namespace tensorlaws {

/// Before a target is accused on a program's word, the reference itself is run on the case. If its
/// value is outside the interval too, or it raises an error too, the finding becomes one of the
/// oracle, and says so.
void check_against_reference(Reported& reported);

}  // namespace tensorlaws
