#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/run/pool.h"
#include "engine/run/summary.h"

namespace tensorlaws {

/// For a folder: the folders in it to search instead, or nothing to search all of it.
using CaseFolders = std::function<std::optional<std::vector<Path>>(const Path&)>;

/// Judges every case of these files, and of the .json files anywhere under these folders. A bad
/// file is an error in the summary, and does not stop the others.
Summary replay(const std::vector<Path>& paths, const RunSettings& settings,
               const CaseFolders& case_folders);

}  // namespace tensorlaws
