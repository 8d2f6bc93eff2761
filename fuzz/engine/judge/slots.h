// Chooses the slots that the oracle is asked for.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/judge/specified.h"

namespace tensorlaws {

/// Every slot if the oracle can do that in `steps`. Otherwise all the padding, cells at both ends
/// and all over, the cell of a recorded finding, cells on which the `claims` (whole outputs)
/// differ, since one of them is wrong there, and some whose values may come from poison. In
/// increasing order.
std::vector<std::uint64_t> choose_slots(const Case& test, const SpecifiedOutput& specified,
                                        std::span<const Elements> claims, double steps);

}  // namespace tensorlaws
