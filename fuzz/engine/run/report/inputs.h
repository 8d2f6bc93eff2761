#pragma once

#include <string>

#include "engine/tensor/seeded.h"

namespace tensorlaws {

/// An input's values in a line or less, such as "zeros, but [0,16] = 1". Of a large and irregular
/// one it gives the extremes, since those are what usually matters.
std::string show_values(const Input& input);

}  // namespace tensorlaws
