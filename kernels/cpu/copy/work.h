#pragma once

#include <array>
#include <memory>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// A strided view, made contiguous.
struct CopyWork {
  const float* source;
  /// The output's axes with their steps in the source: innermost first, and neighbours merged.
  std::array<Loop, 4> axes;

  int64_t cells() const {
    return axes[0].extent * axes[1].extent * axes[2].extent * axes[3].extent;
  }
};

/// An output of slabs that are zeros but for `runs` runs of the source's words.
struct PlaceWork {
  const float* source;
  int64_t slabs;
  int64_t slab;
  /// Where the first run begins in its slab, and how long each is.
  int64_t start;
  int64_t run;
  Loop runs;
};

/// `extents` and `steps` are outermost first.
std::shared_ptr<const Kernel> make_copy_kernel(const float* source,
                                               const std::array<int64_t, 4>& extents,
                                               const std::array<int64_t, 4>& steps);

std::shared_ptr<const Kernel> make_kernel(const PlaceWork& work);

}  // namespace tensorlaws::kernels::internal
