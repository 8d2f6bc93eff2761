#pragma once

#include "case/case.h"
#include "declaration/declaration.h"
#include "generate/choices.h"

namespace tensorlaws {

/// Draws where the request's buffers lie and what surrounds them. It may change words, so that
/// two inputs can be one buffer or an axis can have the stride 0.
void draw_layout(Choices& choices, const Declaration& target, Case& request);

}  // namespace tensorlaws
