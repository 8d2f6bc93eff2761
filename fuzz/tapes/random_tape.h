// Draws tapes, and holds our kernels to the oracle after every step.
#pragma once

#include "engine/generate/choices.h"
#include "tapes/pair.h"

namespace tensorlaws {

/// Throws TapesDiffer, or gives `TapePair::outcomes`.
std::map<std::string, int> check_random_tape(Choices& choices);

}  // namespace tensorlaws
