// The laws of shapes, coordinates and broadcasting.
#include "laws/draws.h"
#include "shape/shape_laws.h"

namespace tensorlaws::oracle::shape {
namespace {

using namespace shape_laws;

struct Located {
  explicit Located(Choices& choices)
      : dims(naturals(draw_dims(choices, 0, 6))), coordinate(draw_coordinate(choices, dims)) {}

  List<Nat> dims;
  Coordinate coordinate;
};

LAW(row_major_bounded) {
  const auto [dims, coordinate] = Located(choices);
  ENSURE(row_major(dims, coordinate) < numel(dims));
}

LAW(flatten_unflatten) {
  const List<Nat> dims = Located(choices).dims;
  const Nat index = choices.below(numel(dims));
  ENSURE(flatten(dims, unflatten(dims, index)) == index);
}

LAW(unflatten_flatten) {
  const auto [dims, coordinate] = Located(choices);
  ENSURE(unflatten(dims, flatten(dims, coordinate)) == coordinate);
}

LAW(flatten_row_major) {
  const auto [dims, coordinate] = Located(choices);
  ENSURE(flatten(dims, coordinate) == row_major(dims, coordinate));
}

LAW(construction_complete) {
  const List<U32> dims = draw_any_dims(choices);
  const Result<Shape> constructed = construct(dims);
  // The law is the last line. The two before it are the order of the refusals.
  if (dims.size() > 4) return ENSURE(fails_with(constructed, Error::RankExceeded));
  if (logical_numel(dims) > 1 << 20)
    return ENSURE(fails_with(constructed, Error::CapacityExceeded));
  ENSURE(constructed == Shape{dims, logical_numel(dims)});
}

LAW(flatten_checked_refines) {
  const Shape shape = draw_shape(choices);
  const List<U32> values = draw_any_coordinate(choices, shape);
  ENSURE(maybe(flatten_checked(shape, values)) ==
         flatten_spec(extents(shape), decode(extents(shape), naturals(values))));
}

LAW(unflatten_checked_refines) {
  const Shape shape = draw_shape(choices);
  const U32 index = draw_u32(choices);
  const Result<Coordinate> coordinate = unflatten_checked(shape, index);
  ENSURE((coordinate ? std::optional(words(*coordinate)) : std::nullopt) ==
         unflatten_spec(extents(shape), fin_of(numel(extents(shape)), index)));
}

LAW(flatten_rank_error) {
  const Shape shape = draw_shape(choices);
  const List<U32> values = draw_any_coordinate(choices, shape);
  given(values.size() != shape.dimensions.size());
  ENSURE(fails_with(flatten_checked(shape, values), Error::CoordinateRankMismatch));
}

LAW(flatten_bounds_error) {
  const Shape shape = draw_shape(choices);
  const List<U32> values = draw_any_coordinate(choices, shape);
  given(values.size() == shape.dimensions.size() && !fit(extents(shape), naturals(values)));
  ENSURE(fails_with(flatten_checked(shape, values), Error::CoordinateOutOfBounds));
}

LAW(broadcast_left_projection) {
  const oracle::Aligned drawn = draw_aligned(choices);
  const Coordinate coordinate = draw_coordinate(choices, naturals(drawn.output));
  const Coordinate projected = project_left(drawn.evidence, coordinate);
  ENSURE(projected == project_indices(naturals(drawn.left), coordinate));
  ENSURE(fit(naturals(drawn.left), projected));
}

LAW(broadcast_right_projection) {
  const oracle::Aligned drawn = draw_aligned(choices);
  const Coordinate coordinate = draw_coordinate(choices, naturals(drawn.output));
  const Coordinate projected = project_right(drawn.evidence, coordinate);
  ENSURE(projected == project_indices(naturals(drawn.right), coordinate));
  ENSURE(fit(naturals(drawn.right), projected));
}

LAW(broadcast_output_unique) {
  const oracle::Aligned drawn = draw_aligned(choices);
  const auto aligns = [&](const List<U32>& output, const shape::Broadcast& evidence) {
    return shape_laws::Broadcast(naturals(drawn.left), naturals(drawn.right), naturals(output),
                                 evidence);
  };
  ENSURE(aligns(drawn.output, drawn.evidence));
  // A second output may have a higher rank, and other extents or evidence at any of its axes.
  List<U32> other = drawn.output;
  shape::Broadcast evidence = drawn.evidence;
  if (choices.one_in(4)) {
    other = cons<U32>(1, other);
    evidence = {evidence.left_padding + 1, evidence.right_padding + 1,
                cons(Axis::Equal, evidence.aligned)};
  }
  for (std::size_t at = 0; at < other.size(); ++at) {
    if (!choices.one_in(3)) continue;
    other[at] = choices.below(5);
    evidence.aligned[at] = choices.pick({Axis::Equal, Axis::LeftOne, Axis::RightOne});
  }
  ENSURE(!aligns(other, evidence) || other == drawn.output);
}

LAW(broadcast_checked_plan) {
  const Shape left = draw_shape(choices);
  const Shape right = draw_shape(choices);
  const Result<BroadcastPlan> plan = broadcast_checked(left, right);
  given(plan.has_value());
  ENSURE(plan->left == left && plan->right == right);
  ENSURE(
      shape_laws::Broadcast(extents(left), extents(right), extents(plan->output), plan->alignment));
}

LAW(broadcast_checked_complete) {
  const List<U32> output = choices.one_in(2) ? draw_any_dims(choices) : draw_dims(choices);
  given(output.size() <= 4 && logical_numel(output) <= 1 << 20);
  const oracle::Aligned drawn = draw_aligned(choices, output);
  const Result<Shape> left = construct(drawn.left);
  const Result<Shape> right = construct(drawn.right);
  given(left && right);  // An input that stretches to an empty output can be past the capacity.
  const Result<BroadcastPlan> plan = broadcast_checked(*left, *right);
  ENSURE(plan && plan->output.dimensions == drawn.output);
}

LAW(project_left_checked_refines) {
  const BroadcastPlan plan = draw_broadcast(choices);
  const List<U32> values = draw_any_coordinate(choices, plan.output);
  const std::optional<Coordinate> decoded = decode(extents(plan.output), naturals(values));
  ENSURE(maybe(project_left_checked(plan, values)) ==
         (decoded ? std::optional(project_left(plan.alignment, *decoded)) : std::nullopt));
}

LAW(project_right_checked_refines) {
  const BroadcastPlan plan = draw_broadcast(choices);
  const List<U32> values = draw_any_coordinate(choices, plan.output);
  const std::optional<Coordinate> decoded = decode(extents(plan.output), naturals(values));
  ENSURE(maybe(project_right_checked(plan, values)) ==
         (decoded ? std::optional(project_right(plan.alignment, *decoded)) : std::nullopt));
}

LAW(project_left_index_refines) {
  const BroadcastPlan plan = draw_broadcast(choices);
  for (Nat index = 0; index < plan.output.elements; ++index) {
    ENSURE(walk_left(index_map(plan).value(), index) ==
           flatten_spec(extents(plan.left),
                        project_left_coordinate(extents(plan.output), plan.alignment, index)));
  }
}

LAW(project_right_index_refines) {
  const BroadcastPlan plan = draw_broadcast(choices);
  for (Nat index = 0; index < plan.output.elements; ++index) {
    ENSURE(walk_right(index_map(plan).value(), index) ==
           flatten_spec(extents(plan.right),
                        project_right_coordinate(extents(plan.output), plan.alignment, index)));
  }
}

}  // namespace
}  // namespace tensorlaws::oracle::shape
