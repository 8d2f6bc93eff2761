#pragma once

#include <array>
#include <memory>

#include "cpu/kernel.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

/// One loop of a broadcast, and how far each input moves in a turn of it.
struct BroadcastAxis {
  int64_t extent = 1;
  int64_t left_step = 0;
  int64_t right_step = 0;
};

struct ElementwiseWork {
  Elementwise operation;
  Scalars scalars;
  const float* left;
  const float* right;
  /// Innermost first, with neighbours merged. The first axis has steps of 0 or 1.
  std::array<BroadcastAxis, 4> axes;

  int64_t cells() const {
    return axes[0].extent * axes[1].extent * axes[2].extent * axes[3].extent;
  }
};

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work);

}  // namespace tensorlaws::kernels::internal
