// The target's side of worker.h.
#pragma once

#include <functional>

#include "engine/target/memory.h"
#include "engine/target/target.h"

namespace tensorlaws {

/// For a worker: loads the target, and makes calls until the runner is gone.
void serve(const std::function<const Target&()>& load, int channel, TensorMemory& memory);

}  // namespace tensorlaws
