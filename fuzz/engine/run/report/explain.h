#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/case/case.h"

namespace tensorlaws {

/// How the specification arrives at one cell, or why it refuses the request. `cell` is its
/// coordinates or its flat position. Without one it is the cell of the case's finding, else the
/// first that `expect` has wrong, else the first. Throws a UserError if there is no such cell.
std::string explain(const Case& test, const std::optional<std::vector<std::uint64_t>>& cell);

}  // namespace tensorlaws
