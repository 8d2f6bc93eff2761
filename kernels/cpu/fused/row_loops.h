#pragma once

#include "cpu/fused/work.h"

namespace tensorlaws::kernels::internal {

/// All that a cell needs to know of the rest of its row.
struct RowMeasures {
  /// The maximum in a softmax, the log-sum-exp in a log-softmax, and the mean in a layer norm.
  float shift = 0;
  /// What a softmax divides by, and what a norm multiplies by.
  float scale = 0;
};

struct RowLoops {
  void (*measure)(const RowWork& work, Interval rows, RowMeasures* measures);
  /// `known` has the measures of the rectangle's rows. It may be null if the rows are whole.
  void (*write)(const RowWork& work, const TypedRectangle& cells, const RowMeasures* known);
};

const RowLoops& row_loops(Isa isa);

}  // namespace tensorlaws::kernels::internal
