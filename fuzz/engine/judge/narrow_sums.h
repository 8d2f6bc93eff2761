// Ways in which kernels add up a sum in a narrow type.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/spec/sums.h"

namespace tensorlaws {

/// The results that one way may give for these terms, before they are stored. Nothing if it does
/// not apply to them, or they have no bound.
using NarrowSum = std::function<std::optional<Admitted>(std::span<const Term>)>;

/// Every addition is rounded to the type: in a chain, in lanes, or in a tree.
std::vector<NarrowSum> accumulators_of(DType type);

/// Blocks of terms are added up as the rules allow, and their sums are rounded to the type.
std::vector<NarrowSum> partial_sums_of(DType type, const Rules& rules, const CellTypes& types);

}  // namespace tensorlaws
