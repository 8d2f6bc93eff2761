#pragma once

#include "engine/case/case.h"
#include "engine/case/declaration.h"
#include "engine/generate/choices.h"

namespace tensorlaws {

/// Draws where the request's buffers lie and what surrounds them. It may change values, so that
/// two inputs can be one buffer or an axis can have the stride 0.
void draw_layout(Choices& choices, const Declaration& target, Case& test);

}  // namespace tensorlaws
