#pragma once

#include "engine/generate/generate.h"

namespace tensorlaws {

/// Fills the inputs of a request that has a program. A worst-case bound hides a lost term among
/// many of one size, so each tensor gets a pattern of its own in which a few terms stand out.
void draw_program_values(Choices& choices, const Focus& focus, Request& request);

/// Of the cells of a request that has a program, by a sample.
double undecided_share(const Request& request, const Rules& rules);

/// The values of `draw_program_values` within the target's range. A large case is drawn again if
/// much of it is undecided.
void draw_decidable_values(Choices& choices, const Focus& focus, Request& request);

}  // namespace tensorlaws
