// Evaluates a program to what a numerically stable kernel may give for each cell.
#pragma once

#include "engine/spec/program/bounds.h"
#include "engine/spec/program/evaluate.h"
#include "engine/spec/rules.h"

namespace tensorlaws {

/// The intervals are not yet rounded to the outputs' types.
std::vector<SharedCells<Bounds>> evaluate_intervals(const Program& program,
                                                    std::span<const Input> inputs,
                                                    const Rules& rules);

}  // namespace tensorlaws
