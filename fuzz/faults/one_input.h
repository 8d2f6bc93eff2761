// An accepted reduction, layout or slice, as a hand-written kernel would see it.
#pragma once

#include <vector>

#include "faults/fault.h"

namespace tensorlaws::faults {

using AxisSizes = std::vector<int64_t>;

struct OneInput {
  const Launch& launch;
  std::string_view op;
  /// The values of the input or of the gradient.
  const float* floats;
  AxisSizes shape;
  AxisSizes output;

  /// The arguments are as the caller gave them, so an axis or a position may be negative.
  int64_t integer(const std::string& name) const;
  const Integers& list(const std::string& name) const;

  /// Writes the right values.
  void compute(const Piece& piece) const { launch.compute(piece); }

  /// For a reduction: the positions that a cell sums, in order.
  std::vector<int64_t> terms_of(int64_t cell) const;
};

/// The product of the sizes from axis `from` on.
int64_t count_of(const AxisSizes& axis_sizes, std::size_t from = 0);

/// `write` takes the place of the real kernels in these ops.
WrongRun in_ops(std::vector<std::string_view> ops,
                std::function<void(const OneInput&, const Piece&)> write);

}  // namespace tensorlaws::faults
