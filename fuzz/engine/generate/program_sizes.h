#pragma once

#include "engine/generate/generate.h"

namespace tensorlaws {

/// For an op with a reference: draws its named dimensions, and gives a request without elements
/// that the reference takes.
Request draw_program(Choices& choices, const Op& op, const Focus& focus);

}  // namespace tensorlaws
