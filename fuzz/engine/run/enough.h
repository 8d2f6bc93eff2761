// A pass must mean that enough was judged, and must say what was not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/run/summary.h"

namespace tensorlaws {

/// Most of its cases were idle, and no other had a cell to compare.
bool is_unjudged(const Tally& tally, std::string_view op);

/// Why these cases are too little for a pass, and what would help. Empty if they are enough.
/// `min_judged` is the least share of decided cases among the decided and the idle. With 0, one
/// case that was not skipped is enough.
std::string why_too_little(const Tally& tally, double min_judged);

/// Adds that as an error to a summary that would otherwise be a pass.
void require_enough(Summary& summary, double min_judged);

/// The kinds of input that a run of generated cases did not send.
std::vector<std::string> untried_inputs(const Tally& tally, const Declaration& target);

}  // namespace tensorlaws
