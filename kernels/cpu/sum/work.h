#pragma once

#include <array>
#include <memory>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Once neighbours are merged, kept and summed axes take turns, so there are two of each at most.
/// Both pairs are innermost first. A source without words has a summed extent of 0.
struct SumWork {
  const float* source;
  std::array<Loop, 2> kept;
  std::array<Loop, 2> summed;
};

std::shared_ptr<const Kernel> make_kernel(const SumWork& work);

}  // namespace tensorlaws::kernels::internal
