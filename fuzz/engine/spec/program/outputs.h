// A program's two evaluations, as the outputs of a specification.
#pragma once

#include "engine/spec/output.h"
#include "engine/spec/program/bounds.h"

namespace tensorlaws {

/// The latest intervals of a program up to this cost are kept, so that asking for them again is
/// free.
inline constexpr double kMostRememberedCost = 0x1p24;

/// Nothing is evaluated until a cell is asked for, and then all outputs are at once.
std::vector<Output> outputs_of_program(const Request& request);

/// What an output of this type may hold for a result within the bounds.
Admitted admit_within(const Bounds& bounds, DType type, const Rules& rules);

}  // namespace tensorlaws
