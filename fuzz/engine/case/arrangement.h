// Where a case's tensors lie in their buffers, as far as a target takes the case's views.
#pragma once

#include <vector>

#include "engine/case/declaration.h"

namespace tensorlaws {

struct InputArrangement : Arrangement {
  /// The first input that lies in the same buffer.
  std::size_t owner = 0;
  /// Otherwise the buffer holds just the input's elements, in order.
  bool has_view = false;
};

/// One for each input. An input whose view repeats or hops must be expanded.
std::vector<InputArrangement> arrange_inputs(const Case& test, const Declaration& target);

/// Nothing if the output is contiguous.
std::optional<Arrangement> arrange_output(const Case& test, std::size_t output, const Tensor& blank,
                                          const Declaration& target);

/// A target that gets every view as the case has it.
const Declaration& taking_every_view();

}  // namespace tensorlaws
