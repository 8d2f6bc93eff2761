// Checked shapes, and the step from a planner's answer to a public Plan.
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

/// A shape within the rank and the capacity. Its extents are right-aligned behind ones, which is
/// how both kinds of broadcast read them.
struct Shape {
  std::array<int64_t, kMaxRank> padded{1, 1, 1, 1};
  int rank = 0;
  int64_t cells = 1;

  Extents extents() const { return Extents(padded).last(rank); }
  bool operator==(const Shape&) const = default;
};

Checked<Shape> check_shape(Extents extents, Capacity capacity);

/// Also checks that the tensor has as many values as its shape has cells.
Checked<Shape> check_tensor(const Tensor& tensor, Capacity capacity);

/// The extent that two stretch to.
Checked<int64_t> broadcast(int64_t left, int64_t right);

Checked<Shape> broadcast_shape(const Shape& left, const Shape& right, Capacity capacity);

/// Where that axis stands in a padded shape.
Checked<int> check_axis(int64_t dim, int rank);

/// A bit for each of their places in a padded shape. All are checked before any two are compared.
Checked<unsigned> check_axes(Axes axes, int rank);

using Steps = std::array<int64_t, kMaxRank>;

/// How far apart the words are along each padded axis, or 0 if it has one. There must be a cell.
Steps steps_of(const Shape& shape);

struct PlanFactory {
  static Plan refuse(Refusal refusal);

  /// Calls `make_kernel` only if there is a cell to write. Beside a zero the other extents may be
  /// so large that a kernel's strides would overflow.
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
