#pragma once

#include <string>

#include "judge/judge.h"

namespace tensorlaws {

inline constexpr char kWrongMark = 'X';
inline constexpr char kRightMark = '.';
inline constexpr char kUnjudgedMark = '_';

/// Runs the case and draws its output as text: a caption, then rows of marks. The last axis runs
/// across. In a large output a mark stands for a block, and is wrong if any of its cells is. Empty
/// if no cell is wrong.
std::string draw_wrong_cells(const Case& request, Runner& runner, const Effort& effort);

}  // namespace tensorlaws
