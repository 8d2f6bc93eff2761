// Cuts rows out of the tied axes of a built-in op's request.
#pragma once

#include "engine/generate/shapes.h"
#include "engine/shrink/tied_axes.h"

namespace tensorlaws {

/// Positions `from` up to `to` along an axis.
struct Cut {
  std::uint32_t from;
  std::uint32_t to;
};

/// A seeded input keeps its seed, and so gets other values.
void cut_tied(Request& request, const Tied& tied, const Cut& cut);

/// Makes indices follow a cut in the axis that they index.
void follow_cut(Request& request, const Cut& cut);

/// Whether cutting these axes together can leave an accepted request accepted.
bool can_cut(const Request& request, const ShapeGenerators& shapes, const Tied& tied,
             std::uint32_t size);

/// The input in another shape of the same rank, from the start or the end of each axis. An axis
/// that grows repeats its values.
Input cropped(Input input, const Dims& shape, bool keeps_end);

}  // namespace tensorlaws
