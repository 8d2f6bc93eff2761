// The true values of the elementwise primitives, in double precision.
#pragma once

#include "engine/spec/program/program.h"

namespace tensorlaws {

using UnaryFunction = double (*)(double);

/// For the primitives from Negate to Sigmoid.
UnaryFunction unary_function(Primitive op);

/// For the primitives from FloorDivide to ShiftRight. NaN where the result is not defined.
double integer_result(Primitive op, double left, double right);

/// A whole number as an integer type holds it. NaN if a double may have rounded it.
double wrapped(double number, DType type);

/// A number cast to an integer type. NaN if it is a float that does not fit.
double cast_to_integer(double number, DType from, DType to);

}  // namespace tensorlaws
