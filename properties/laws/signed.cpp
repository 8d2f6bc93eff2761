// The laws of the ops that count from either end, and of a reshape's inferred size. Those of `wrap`
// itself are in gather.cpp.
#include "laws/draws.h"
#include "tensor/signed_laws.h"
#include "tensor/slice.h"
#include "tensor/transforms.h"

namespace tensorlaws::oracle::signed_ {
namespace {

using enum Position::From;

/// Mostly within `limit`, or just outside.
Position draw_near(Choices& choices, Nat limit) {
  return {choices.pick({First, Last}),
          choices.one_in(8) ? draw_u32(choices) : u32::from_nat(choices.below(limit + 1))};
}

List<Position> draw_positions(Choices& choices, U32 rank) {
  List<Position> positions;
  for (const U32 axis : draw_any_axes(choices, rank)) {
    positions.push_back(choices.one_in(2) ? Position{First, axis}
                                          : Position{Last, rank - 1 - axis});
  }
  return positions;
}

List<Extent> draw_extents(Choices& choices, Nat inferred) {
  List<Extent> extents =
      signed_laws::exacts(choices.one_in(4) ? draw_any_dims(choices) : draw_dims(choices));
  for (; inferred != 0; --inferred) {
    extents.emplace_back();
    std::swap(extents.back(), extents[choices.below(extents.size())]);
  }
  return extents;
}

/// One inferred size among others, of which one is zero.
List<Extent> draw_zero_product(Choices& choices) {
  List<Extent> extents = cons<Extent>(0, draw_extents(choices, 1));
  std::swap(extents.front(), extents[choices.below(extents.size())]);
  return extents;
}

struct Request {
  core::Tensor tensor() const { return draw_tensor(choices, input.dimensions); }

  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  U32 rank = shape::rank(input);
  Position dim = draw_near(choices, rank);
  U32 axis = wrap(rank, dim);
  U32 n = axis < rank ? input.dimensions[axis] : 0;
  Position start = draw_near(choices, n);
  U32 length = choices.one_in(8) ? draw_u32(choices) : choices.below(3);
};

LAW(signed_axes_bounded) {
  const U32 limit = choices.below(5);
  const List<Position> positions = draw_positions(choices, limit);
  ENSURE(layout::bounded(wrap_all(limit, positions), limit) == all_inside(limit, positions));
}

LAW(signed_wrap_all_empty) { ENSURE(wrap_all(draw_u32(choices), {}).empty()); }

LAW(signed_wrap_all_step) {
  const U32 limit = choices.below(5);
  const Position head = draw_near(choices, limit);
  const List<Position> tail = draw_positions(choices, limit);
  ENSURE(wrap_all(limit, cons(head, tail)) == cons(wrap(limit, head), wrap_all(limit, tail)));
}

LAW(signed_axis_limit) {
  const shape::Shape input = draw_shape(choices);
  ENSURE(axis_limit(input) == std::max(shape::rank(input), 1U));
}

LAW(signed_permute_wraps) {
  const Request r{choices};
  const core::Tensor t = r.tensor();
  const List<Position> axes = draw_positions(choices, r.rank);
  ENSURE(same_outcome(permute_copy(t, axes), transforms::permute_copy(t, wrap_all(r.rank, axes))));
}

LAW(signed_transpose_wraps) {
  const Request r{choices};
  const core::Tensor t = r.tensor();
  const Position other = draw_near(choices, r.rank);
  const U32 limit = axis_limit(r.input);
  ENSURE(same_outcome(transpose_copy(t, r.dim, other),
                      transforms::transpose_copy(t, wrap(limit, r.dim), wrap(limit, other))));
}

LAW(signed_reshape_infers) {
  const core::Tensor t = Request{choices}.tensor();
  const List<Extent> extents = draw_extents(choices, choices.pick({1, 1, 1, 0, 2}));
  const Result<List<U32>> dims = inferred_dimensions(t.shape.elements, extents);
  ENSURE(
      same_outcome(reshape(t, extents), dims ? transforms::reshape(t, *dims) : Fail(dims.error())));
}

LAW(signed_reshape_unsigned) {
  const core::Tensor t = Request{choices}.tensor();
  const List<U32> dims =
      choices.one_in(2) ? draw_any_dims(choices) : draw_regrouped(choices, t.shape.dimensions);
  ENSURE(same_outcome(reshape(t, signed_laws::exacts(dims)), transforms::reshape(t, dims)));
}

LAW(signed_inferred_none) {
  const List<Extent> extents = draw_extents(choices, 0);
  ENSURE(inferred_dimensions(draw_u32(choices), extents) == filled(extents, 0));
}

LAW(signed_inferred_size) {
  const List<Extent> extents = draw_extents(choices, 1);
  const Nat product = exact_product(extents);
  const U32 quotient = product > UINT32_MAX ? 0 : draw_u32(choices);
  given(product > 0);
  ENSURE(inferred_dimensions(quotient * product, extents) == filled(extents, quotient));
}

LAW(signed_inferred_indivisible) {
  const List<Extent> extents = draw_extents(choices, 1);
  const Nat count = draw_u32(choices);
  given(exact_product(extents) > 0 && count % exact_product(extents) != 0);
  ENSURE(fails_with(inferred_dimensions(count, extents), Error::ElementCountMismatch));
}

LAW(signed_inferred_ambiguous) {
  ENSURE(fails_with(inferred_dimensions(0, draw_zero_product(choices)), Error::AmbiguousInferred));
}

LAW(signed_inferred_zero_product) {
  const List<Extent> extents = draw_zero_product(choices);
  const Nat count = Nat{1} + draw_u32(choices);
  ENSURE(fails_with(inferred_dimensions(count, extents), Error::ElementCountMismatch));
}

LAW(signed_inferred_repeated) {
  const List<Extent> extents = draw_extents(choices, choices.between(2, 4));
  ENSURE(fails_with(inferred_dimensions(draw_u32(choices), extents), Error::RepeatedInferred));
}

LAW(signed_capped_classifies) {
  const List<Extent> extents = draw_extents(choices, choices.below(3));
  const Nat limit = draw_u32(choices);
  ENSURE(capped(limit, extents) == signed_laws::classify(limit, exact_product(extents)));
}

LAW(signed_filled_count) {
  const List<Extent> extents = draw_extents(choices, 1);
  const U32 size = draw_u32(choices);
  ENSURE(shape::logical_numel(filled(extents, size)) ==
         shape::numel(List<Nat>{size, exact_product(extents)}));
}

LAW(signed_filled_exact) {
  const List<Extent> tail = draw_extents(choices, choices.below(3));
  const U32 head = draw_u32(choices);
  const U32 size = draw_u32(choices);
  ENSURE(filled(cons<Extent>(head, tail), size) == cons(head, filled(tail, size)));
}

LAW(signed_filled_inferred) {
  const List<Extent> tail = draw_extents(choices, choices.below(3));
  const U32 size = draw_u32(choices);
  ENSURE(filled(cons(Extent(), tail), size) == cons(size, filled(tail, size)));
}

LAW(signed_error_codes) {
  ENSURE(Error::RepeatedInferred == Error{17} && Error::AmbiguousInferred == Error{18});
}

LAW(signed_bound_first) {
  const U32 k = draw_u32(choices);
  ENSURE(bound(draw_u32(choices), {First, k}) == k);
}

LAW(signed_bound_last_inside) {
  const U32 limit = draw_u32(choices);
  const U32 k = draw_u32(choices);
  given(k < limit);
  ENSURE(Nat{bound(limit, {Last, k})} + k + 1 == limit);
}

LAW(signed_bound_last_outside) {
  const U32 limit = draw_u32(choices);
  ENSURE(bound(limit, {Last, std::max(limit, draw_u32(choices))}) == 0);
}

LAW(signed_slice_bounds) {
  const Request r{choices};
  const core::Tensor t = r.tensor();
  const Position stop = draw_near(choices, r.n);
  const U32 step = choices.below(4);
  ENSURE(same_outcome(slice(t, r.dim, r.start, stop, step),
                      slice::slice(t, r.axis, bound(r.n, r.start), bound(r.n, stop), step)));
}

LAW(signed_select_wraps) {
  const Request r{choices};
  const core::Tensor t = r.tensor();
  ENSURE(same_outcome(select(t, r.dim, r.start), slice::select(t, r.axis, wrap(r.n, r.start))));
}

LAW(signed_narrow_first) {
  const Request r{choices};
  const core::Tensor t = r.tensor();
  ENSURE(same_outcome(narrow(t, r.dim, {First, r.start.k}, r.length),
                      slice::narrow(t, r.axis, r.start.k, r.length)));
}

LAW(signed_narrow_last_inside) {
  const Request r{choices};
  given(r.start.k < r.n);
  const core::Tensor t = r.tensor();
  ENSURE(same_outcome(narrow(t, r.dim, {Last, r.start.k}, r.length),
                      slice::narrow(t, r.axis, wrap(r.n, {Last, r.start.k}), r.length)));
}

LAW(signed_narrow_before) {
  const Request r{choices};
  given(r.axis < r.rank && r.start.k >= r.n);
  ENSURE(fails_with(narrow(r.tensor(), r.dim, {Last, r.start.k}, r.length), Error::OutOfRange));
}

LAW(signed_narrow_before_axis) {
  const Request r{choices};
  given(r.axis >= r.rank);
  ENSURE(
      fails_with(narrow(r.tensor(), r.dim, {Last, r.start.k}, r.length), Error::AxisOutOfBounds));
}

}  // namespace
}  // namespace tensorlaws::oracle::signed_
