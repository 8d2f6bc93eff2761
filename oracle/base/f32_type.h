// The type alone. Other headers include this and not f32.h, so that a program which includes them
// compiles none of the oracle's arithmetic with its own flags.
#pragma once

#include "base/nat.h"

namespace tensorlaws::oracle {

using F32 = float;

}  // namespace tensorlaws::oracle
