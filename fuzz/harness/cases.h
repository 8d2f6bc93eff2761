#pragma once

#include "generate/generate.h"

namespace tensorlaws::harness {

/// The cases that this harness draws. Each harness in focus/ is just this function.
Focus focus();

}  // namespace tensorlaws::harness
