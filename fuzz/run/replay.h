#pragma once

#include <vector>

#include "run/pool.h"
#include "run/summary.h"

namespace tensorlaws {

/// Judges every case of these files, and of the .json files anywhere under these folders. A bad
/// file is an error in the summary, and does not stop the others.
Summary replay(const std::vector<Path>& paths, const RunSettings& settings);

}  // namespace tensorlaws
