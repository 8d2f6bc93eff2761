#pragma once

#include "engine/case/case.h"
#include "engine/case/declaration.h"
#include "engine/generate/choices.h"
#include "engine/generate/shapes.h"

namespace tensorlaws {

/// Gives the float inputs of a summing op values whose sums are mostly the same in every order,
/// with as many significant bits as that allows. Where the order is free, only such sums show a
/// small mistake. `has_every_term` leaves as few terms zero as it can.
void make_order_proof(Choices& choices, const Draft& draft, const Declaration& target,
                      Request& request, bool has_every_term = false);

/// Gives every float input values of 1 and -1. Their sums stay small, so every term shows.
void make_signs(Choices& choices, Request& request);

}  // namespace tensorlaws
