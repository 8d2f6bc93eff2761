#pragma once

#include "case/case.h"
#include "generate/choices.h"
#include "ops/op.h"
#include "rule/rules.h"

namespace tensorlaws {

/// Gives the float inputs of a folding op words whose sums are mostly the same in every order, and
/// as wide as that allows. Where the order is free, only such sums show a small mistake.
void make_order_proof(Choices& choices, const Draft& draft, const Rules& rules, Case& request);

}  // namespace tensorlaws
