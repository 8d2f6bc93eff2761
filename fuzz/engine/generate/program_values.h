#pragma once

#include "engine/case/declaration.h"
#include "engine/generate/choices.h"
#include "engine/spec/request.h"

namespace tensorlaws {

/// Fills the inputs of a request that has a program. A worst-case bound hides a lost term among
/// many of one size, so each tensor gets a pattern of its own in which a few terms stand out.
/// With `is_ordinary`, magnitudes stay near those of real activations.
void draw_program_values(Choices& choices, bool is_ordinary, Request& request);

/// The same within the target's range. A large case is drawn again if much of it is undecided.
void draw_decidable_values(Choices& choices, const Declaration& target, bool is_ordinary,
                           Request& request);

}  // namespace tensorlaws
