#pragma once

#include "engine/case/case.h"
#include "engine/generate/choices.h"
#include "engine/generate/shapes.h"
#include "engine/spec/rules.h"

namespace tensorlaws {

/// Gives the float inputs of a summing op values whose sums are mostly the same in every order,
/// with as many significant bits as that allows. Where the order is free, only such sums show a
/// small mistake.
void make_order_proof(Choices& choices, const Draft& draft, const Rules& rules, Request& request);

}  // namespace tensorlaws
