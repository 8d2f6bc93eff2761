// Draws how one tensor lies in memory.
#pragma once

#include "engine/case/declaration.h"
#include "engine/generate/choices.h"

namespace tensorlaws {

bool can_have_view(const Input& input);

/// It may change the values, so that an axis can have the stride 0, or lines can overlap.
std::optional<View> draw_input_view(Choices& choices, Aspect aspect, const Declaration& target,
                                    Input& input);

void draw_output_views(Choices& choices, const Declaration& target, Case& test);

}  // namespace tensorlaws
