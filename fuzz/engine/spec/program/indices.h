// Outputs that are the indices of a sort or of a maximum. An interval says too little of those,
// since the indices between two tied values need not be tied with them.
#pragma once

#include <vector>

#include "engine/spec/program/program.h"
#include "engine/spec/request.h"
#include "engine/spec/rules.h"

namespace tensorlaws {

/// If a step shows the indices that a sort gives: its cells, in a group for each sorted row.
std::vector<std::vector<std::uint64_t>> cells_by_sorted_row(const Program& program,
                                                            const Step& step);

/// For each cell of a step, the runs of indices whose values may have that cell's rank. Empty if
/// the step shows no such indices, or if there would be too many to list.
std::vector<std::vector<Interval>> candidate_indices(const Request& request, const Step& step,
                                                     const Rules& rules);

}  // namespace tensorlaws
