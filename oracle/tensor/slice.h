// tensor/slice.bend: a shape seen from one of its axes, the copies of some rows along it, and their
// backward.
#pragma once

#include <algorithm>
#include <optional>

#include "tensor/core.h"

namespace tensorlaws::oracle::slice {

/// Slice.View: any shape, merged into three axes around a chosen one.
struct View {
  Nat outer;
  Nat extent;
  Nat inner;
};

/// Slice.Bounds
struct Bounds {
  Nat start;
  Nat stop;
};

/// Slice.Plan: rows `start`, `start + step` and so on of a View, `length` in all.
struct Plan {
  Nat outer;
  Nat extent;
  Nat inner;
  Nat start;
  Nat step;
  Nat length;

  bool operator==(const Plan&) const = default;
};

/// Slice.Planned
struct Planned {
  Plan plan;
  shape::Shape output;
};

/// Slice.view_at
inline View view_at(ListView<U32> dimensions, Nat dim, Nat outer) {
  if (dimensions.empty()) return {outer, 0, 1};
  const ListView<U32> rest = dimensions.subspan(1);
  if (dim == 0) return {outer, dimensions.front(), shape::logical_numel(rest)};
  return view_at(rest, dim - 1, outer * dimensions.front());
}

/// Slice.view
inline View view(ListView<U32> dimensions, Nat dim) { return view_at(dimensions, dim, 1); }

/// Slice.axis_extent
inline Nat axis_extent(ListView<U32> dimensions, Nat dim) {
  return dim < dimensions.size() ? dimensions[dim] : 0;
}

/// Slice.holds_zero
inline bool holds_zero(ListView<U32> dimensions) {
  return std::ranges::find(dimensions, 0U) != dimensions.end();
}

/// Slice.sized
inline View sized(ListView<U32> dimensions, Nat dim, bool empty) {
  return empty ? View{0, axis_extent(dimensions, dim), 0} : view(dimensions, dim);
}

/// Slice.resized
inline List<U32> resized(List<U32> dimensions, Nat dim, U32 extent) {
  if (dim < dimensions.size()) dimensions[dim] = extent;
  return dimensions;
}

/// Slice.splits
inline Nat splits(Nat depth) { return nat::sub(depth, 15); }

/// Slice.dropped
List<U32> dropped(List<U32> dimensions, Nat dim);

/// Slice.bounds
Bounds bounds(Nat extent, Nat start, Nat stop);

/// Slice.counted
Nat counted(Nat span, Nat step);

/// Slice.length
Nat length(Bounds clamped, Nat step);

/// Slice.plan_of
Plan plan_of(ListView<U32> dimensions, U32 dim, U32 start, U32 stop, U32 step);

/// Slice.refusal
std::optional<Error> refusal(ListView<U32> dimensions, U32 dim, U32 step);

/// Slice.plan
Result<Planned> plan(const shape::Shape& input, U32 dim, U32 start, U32 stop, U32 step,
                     shape::Limit limit = {});

/// Slice.source
Nat source(const Plan& plan, Nat position);

/// Slice.cell
F32 cell(const Plan& plan, Nat position, const Array<F32>& a, bool inside);

/// Slice.build
Array<F32> build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base, const Array<F32>& a);

/// Slice.hits
bool hits(Nat start, Nat step, Nat length, Nat i, Nat k);

/// Slice.target: the gradient's position for a cell of the input, if the slice took that cell.
std::optional<Nat> target(const Plan& plan, Nat position);

/// Slice.scatter_cell
F32 scatter_cell(const Plan& plan, Nat position, const Array<F32>& g, bool inside);

/// Slice.scatter_build
Array<F32> scatter_build(Nat depth, Nat splits, const Plan& plan, Nat count, Nat base,
                         const Array<F32>& g);

/// Slice.slice
Result<core::Tensor> slice(const core::Tensor& input, U32 dim, U32 start, U32 stop, U32 step);

/// Slice.scatter: the backward of all three. It trusts that `g` has the slice's words.
Result<core::Tensor> scatter(const core::Tensor& g, const shape::Shape& input, const Plan& plan);

/// Slice.narrow
Result<core::Tensor> narrow(const core::Tensor& input, U32 dim, U32 start, U32 length);

/// Slice.select
Result<core::Tensor> select(const core::Tensor& input, U32 dim, U32 index);

}  // namespace tensorlaws::oracle::slice
