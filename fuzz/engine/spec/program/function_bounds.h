// The intervals of the elementwise primitives on operands that already have their slack.
#pragma once

#include "engine/spec/program/bounds.h"
#include "engine/spec/program/program.h"

namespace tensorlaws {

/// For the primitives from Negate to Sigmoid. With `approximates`, also what a GPU's fast forms of
/// tanh, sin and cos give.
Bounds bound_function(Primitive op, const Bounds& value, bool approximates);

/// For the primitives from Add to ShiftRight. `is_same` says that both operands are one value.
Bounds bound_binary(Primitive op, const Bounds& left, const Bounds& right, bool is_same);

Bounds bound_where(const Bounds& condition, const Bounds& yes, const Bounds& no);

Bounds bound_cast(const Bounds& value, DType from, DType to);

/// What a step of this type makes of its result: an integer wraps, and a float may overflow.
Bounds held_in(DType type, const Bounds& value);

}  // namespace tensorlaws
