// Shape checks, and the construction of a public Plan.
#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <memory>

#include "cpu/kernel.h"
#include "tensorlaws/kernels.h"

namespace tensorlaws::kernels::internal {

inline constexpr int kMaxRank = 4;

template <class T>
using Checked = std::expected<T, Refusal>;
using Refuse = std::unexpected<Refusal>;

/// A shape within the limits on rank and capacity. It is padded with leading ones, which lines up
/// the axes for broadcasting.
struct Shape {
  std::array<int64_t, kMaxRank> padded{1, 1, 1, 1};
  int rank = 0;
  int64_t cells = 1;

  Extents sizes() const { return Extents(padded).last(rank); }
  bool operator==(const Shape&) const = default;
};

Checked<Shape> check_shape(Extents sizes, Capacity capacity);

/// Also checks that the tensor has as many values as its shape has cells.
Checked<Shape> check_tensor(const Tensor& tensor, Capacity capacity);

/// The size that two sizes broadcast to.
Checked<int64_t> broadcast(int64_t left, int64_t right);

Checked<Shape> broadcast_shape(const Shape& left, const Shape& right, Capacity capacity);

/// The position of axis `dim` in a padded shape.
Checked<int> check_axis(int64_t dim, int rank);

/// A bit mask of the axes' positions in a padded shape. AxisOutOfBounds takes priority over
/// DuplicateAxis.
Checked<unsigned> check_axes(Axes axes, int rank);

using Strides = std::array<int64_t, kMaxRank>;

/// The stride of each padded axis, or 0 for an axis of size 1. The shape must not be empty.
Strides strides_of(const Shape& shape);

/// Drops axes of size 1 and merges adjacent axes where both inputs' strides allow it, so that the
/// innermost loop is as long as possible.
std::array<BroadcastAxis, kMaxRank> merged_axes(const Shape& left, const Shape& right,
                                                const Shape& output);

inline int64_t count(const Entries& indices) {
  return std::visit([](auto span) -> int64_t { return std::ssize(span); }, indices);
}

struct PlanFactory {
  static Plan refuse(Refusal refusal);

  /// Calls `make_kernel` only for a non-empty output. If one size is 0, the others may be so large
  /// that a kernel's strides would overflow.
  template <class MakeKernel>
  static Plan accept(const Shape& output, const MakeKernel& make_kernel) {
    Plan plan = shaped(output);
    if (output.cells > 0) plan.kernel_ = make_kernel();
    return plan;
  }

 private:
  static Plan shaped(const Shape& output);
};

}  // namespace tensorlaws::kernels::internal
