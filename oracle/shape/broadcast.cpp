#include "shape/broadcast.h"

#include <cstddef>
#include <utility>

namespace tensorlaws::oracle::shape {
namespace {

/// Shape.unpad of Aligned.project_left or _right: index 0 on each axis where the side is
/// `stretched`.
Coordinate project(Nat padding, ListView<Axis> aligned, Axis stretched, ListView<Nat> coordinate) {
  Coordinate result;
  for (std::size_t axis = padding; axis < aligned.size(); ++axis) {
    result.push_back(aligned[axis] == stretched ? 0 : coordinate[axis]);
  }
  return result;
}

/// Shape.projection_checked
Result<Coordinate> projection_checked(const Shape& input, const Shape& output,
                                      ListView<U32> values) {
  if (output.dimensions.size() != values.size()) return Fail(Error::CoordinateRankMismatch);
  if (!fit(extents(output), naturals(values))) return Fail(Error::CoordinateOutOfBounds);
  return coordinate_checked(input, project_indices(extents(input), naturals(values)));
}

}  // namespace

List<Nat> broadcast_indices(ListView<Nat> dims, ListView<Nat> values) {
  List<Nat> result;
  for (std::size_t axis = 0; axis < dims.size() && axis < values.size(); ++axis) {
    result.push_back(broadcast_index(dims[axis], values[axis]));
  }
  return result;
}

List<Nat> project_indices(ListView<Nat> dims, ListView<Nat> values) {
  return broadcast_indices(dims, values.subspan(nat::sub(values.size(), dims.size())));
}

Coordinate project_left(const Broadcast& alignment, ListView<Nat> coordinate) {
  return project(alignment.left_padding, alignment.aligned, Axis::LeftOne, coordinate);
}

Coordinate project_right(const Broadcast& alignment, ListView<Nat> coordinate) {
  return project(alignment.right_padding, alignment.aligned, Axis::RightOne, coordinate);
}

List<Row> index_rows(ListView<Nat> left, ListView<Nat> right, ListView<Nat> output) {
  List<Row> rows;
  for (std::size_t axis = 0; axis < left.size() && axis < right.size() && axis < output.size();
       ++axis) {
    rows.push_back({numel(output.subspan(axis + 1)),
                    broadcast_index(left[axis], numel(left.subspan(axis + 1))),
                    broadcast_index(right[axis], numel(right.subspan(axis + 1)))});
  }
  return rows;
}

List<Row> index_table(const List<Nat>& left, const List<Nat>& right, const List<Nat>& output) {
  return index_rows(pad(nat::sub(output.size(), left.size()), left),
                    pad(nat::sub(output.size(), right.size()), right), output);
}

Nat walk_left(ListView<Row> rows, Nat index) {
  if (rows.empty()) return 0;
  const Row& row = rows.front();
  return row.left * nat::div(index, row.stride) +
         walk_left(rows.subspan(1), nat::mod(index, row.stride));
}

Nat walk_right(ListView<Row> rows, Nat index) {
  if (rows.empty()) return 0;
  const Row& row = rows.front();
  return row.right * nat::div(index, row.stride) +
         walk_right(rows.subspan(1), nat::mod(index, row.stride));
}

std::optional<Picks> axis_choice(U32 left, U32 right) {
  if (left == right) return Picks{left, Axis::Equal};
  if (left == 1) return Picks{right, Axis::LeftOne};
  if (right == 1) return Picks{left, Axis::RightOne};
  return std::nullopt;
}

std::optional<Aligns> align(ListView<U32> left, ListView<U32> right) {
  if (left.size() != right.size()) return std::nullopt;
  Aligns result;
  for (std::size_t axis = 0; axis < left.size(); ++axis) {
    const std::optional<Picks> choice = axis_choice(left[axis], right[axis]);
    if (!choice) return std::nullopt;
    result.output.push_back(choice->output);
    result.aligned.push_back(choice->axis);
  }
  return result;
}

Index index_map(const BroadcastPlan& plan) {
  if (plan.output.elements == 0) return std::nullopt;
  return index_table(extents(plan.left), extents(plan.right), extents(plan.output));
}

Result<BroadcastPlan> broadcast_checked(const Shape& left, const Shape& right, Limit limit) {
  const Nat left_padding = nat::sub(rank(right), rank(left));
  const Nat right_padding = nat::sub(rank(left), rank(right));
  std::optional<Aligns> alignment =
      align(pad(left_padding, left.dimensions), pad(right_padding, right.dimensions));
  if (!alignment) return Fail(Error::IncompatibleBroadcast);
  Result<Shape> output = construct(alignment->output, limit);
  if (!output) return Fail(output.error());
  return BroadcastPlan{left, right, std::move(*output),
                       Broadcast{left_padding, right_padding, std::move(alignment->aligned)}};
}

Result<Coordinate> project_left_checked(const BroadcastPlan& plan, ListView<U32> values) {
  return projection_checked(plan.left, plan.output, values);
}

Result<Coordinate> project_right_checked(const BroadcastPlan& plan, ListView<U32> values) {
  return projection_checked(plan.right, plan.output, values);
}

}  // namespace tensorlaws::oracle::shape
