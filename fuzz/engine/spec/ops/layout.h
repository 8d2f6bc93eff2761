#pragma once

#include <optional>

#include "engine/spec/spec.h"

namespace tensorlaws {

/// For a permute or a transpose: the input's axes in the output's order. Nothing if it is refused.
std::optional<Dims> permuted_axes(const Request& request);

}  // namespace tensorlaws
