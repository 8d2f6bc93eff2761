#pragma once

#include <string>

#include "engine/judge/judge.h"

namespace tensorlaws {

inline constexpr char kWrongMark = 'X';
inline constexpr char kRightMark = '.';
inline constexpr char kUnjudgedMark = '_';

/// Runs the case and draws one of its outputs as text: a caption, then rows of marks. The last axis
/// runs across. In a large output a mark stands for a block, and is wrong if any of its cells is.
/// Empty if no cell is wrong.
std::string draw_wrong_cells(const Case& test, std::size_t output, Runner& runner,
                             const JudgeSettings& judging);

}  // namespace tensorlaws
