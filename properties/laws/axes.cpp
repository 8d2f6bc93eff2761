// The laws of lists of axes: which are permutations, and where one sends a coordinate or a cell.
#include "laws/draws.h"
#include "tensor/axis.h"
#include "tensor/transforms_laws.h"

namespace tensorlaws::oracle::layout {
namespace {

/// A shape and a list of axes that may be anything.
struct Request {
  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  Nat rank = input.dimensions.size();
  List<U32> axes = draw_any_axes(choices, rank);
  List<Nat> naturals = shape::naturals(axes);
};

/// A shape, a permutation of its axes, and a list as long as both.
struct Permuted {
  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  Nat rank = input.dimensions.size();
  List<U32> axes = draw_permutation(choices, rank);
  List<Nat> forth = shape::naturals(axes);
  List<Nat> back = axis::inverse_axes(rank, forth);
  List<U32> items = draw_dims(choices, rank, rank);
  Plan plan = permutation(input, axes).value();
};

/// One cell of a permutation's output.
struct Mapped : Permuted {
  U32 i = (given(input.elements > 0), choices.below(input.elements));
  Mapping mapping = map_index(input, axes, plan, i).value();
};

LAW(axis_lookup_refines) {
  const List<U32> items = draw_dims(choices);
  const Nat index = choices.below(6);
  ENSURE(lookup(items, index) == axis::lookup(items, index));
}

LAW(axis_lookup_complete) {
  const List<U32> items = draw_dims(choices, 1, 6);
  ENSURE(axis::lookup(items, choices.below(items.size())).has_value());
}

LAW(axis_gather_refines) {
  const Request r{choices};
  ENSURE(reorder(r.input.dimensions, r.axes) == axis::gather(r.input.dimensions, r.naturals));
}

LAW(axis_scatter_refines) {
  const Request r{choices};
  const List<U32> coordinates = draw_dims(choices, nat::sub(r.rank, 1), r.rank + 1);
  ENSURE(inverse_coordinates(r.input.dimensions, r.axes, coordinates, 0) ==
         axis::scatter(r.rank, r.naturals, coordinates, 0));
}

LAW(axis_validity_refines) {
  const Request r{choices};
  ENSURE(bijective(r.input, r.axes) == axis::valid(r.rank, r.naturals));
}

LAW(axis_permutation_complete) {
  const Permuted p{choices};
  ENSURE(reorder(p.input.dimensions, p.axes) == axis::order(p.input.dimensions, p.forth));
}

LAW(axis_permutation_rejects) {
  const Request r{choices};
  given(!bijective(r.input, r.axes));
  ENSURE(!permutation(r.input, r.axes));
}

LAW(axis_dimension_rank) {
  const Permuted p{choices};
  ENSURE(axis::order(p.input.dimensions, p.forth).size() == p.rank);
}

LAW(axis_dimension_product) {
  const Permuted p{choices};
  ENSURE(shape::logical_numel(axis::order(p.input.dimensions, p.forth)) == p.input.elements);
}

LAW(axis_scatter_complete) {
  const Permuted p{choices};
  ENSURE(inverse_coordinates(p.input.dimensions, p.axes, p.items, 0) ==
         axis::order(p.items, p.back));
}

LAW(axis_scatter_gather) {
  const Permuted p{choices};
  ENSURE(inverse_coordinates(p.input.dimensions, p.axes, axis::order(p.items, p.forth), 0) ==
         p.items);
}

LAW(axis_inverse_valid) {
  const Permuted p{choices};
  ENSURE(axis::valid(p.rank, p.back));
}

LAW(axis_inverse_selected) {
  const Permuted p{choices};
  ENSURE(axis::inverse(p.rank, p.forth) == p.back);
}

LAW(axis_inverse_involution) {
  const Permuted p{choices};
  ENSURE(axis::inverse_axes(p.rank, p.back) == p.forth);
}

LAW(axis_inverse_list_composition) {
  const Permuted p{choices};
  ENSURE(axis::order(axis::order(p.items, p.forth), p.back) == p.items);
}

LAW(axis_inverse_reverse_composition) {
  const Permuted p{choices};
  ENSURE(axis::order(axis::order(p.items, p.back), p.forth) == p.items);
}

LAW(axis_inverse_scatter_composition) {
  const Permuted p{choices};
  ENSURE(axis::scatter(p.rank, p.back, axis::order(p.items, p.back), 0) == p.items);
}

LAW(axis_coordinate_fit) {
  const Permuted p{choices};
  const List<Nat> dims = shape::extents(p.input);
  const List<Nat> coordinates = shape::naturals(draw_any_coordinate(choices, p.input));
  given(coordinates.size() == p.rank);
  ENSURE(shape::fit(axis::order(dims, p.forth), axis::order(coordinates, p.forth)) ==
         shape::fit(dims, coordinates));
}

LAW(axis_scatter_fit) {
  const Permuted p{choices};
  const List<Nat> dims = shape::extents(p.input);
  const List<Nat> coordinates = draw_coordinate(choices, axis::order(dims, p.forth));
  ENSURE(shape::fit(dims, axis::order(coordinates, p.back)));
}

LAW(permutation_valid_success) {
  const Request r{choices};
  given(bijective(r.input, r.axes));
  ENSURE(permutation(r.input, r.axes).has_value());
}

LAW(permutation_dimensions) {
  const Permuted p{choices};
  ENSURE(p.plan.output.dimensions == reorder(p.input.dimensions, p.axes));
}

LAW(permutation_count) {
  const Permuted p{choices};
  ENSURE(shape::logical_numel(p.plan.output.dimensions) == p.input.elements);
}

LAW(inverse_axes_valid) {
  const Permuted p{choices};
  ENSURE(bijective(p.plan.output, transforms_laws::inverse_axes(p.input, p.axes)));
}

LAW(inverse_permutation_dimensions) {
  const Permuted p{choices};
  const List<U32> back = transforms_laws::inverse_axes(p.input, p.axes);
  ENSURE(permutation(p.plan.output, back).value().output == p.input);
}

LAW(codec_flatten_decode) {
  const Mapped m{{choices}};
  const List<U32>& dims = m.input.dimensions;
  ENSURE(flatten_words(dims, unflatten_words(dims, m.i), 0) == m.i);
}

LAW(codec_decode_flatten) {
  const shape::Shape input = draw_shape(choices);
  const List<U32>& dims = input.dimensions;
  const List<U32> values = draw_any_coordinate(choices, input);
  given(words_check(dims, values).has_value());
  ENSURE(unflatten_words(dims, flatten_words(dims, values, 0)) == values);
}

LAW(decoded_words_valid_success) {
  const Mapped m{{choices}};
  ENSURE(words_check(m.input.dimensions, unflatten_words(m.input.dimensions, m.i)).has_value());
}

LAW(mapping_valid_success) {
  const Permuted p{choices};
  for (U32 i = 0; i < p.input.elements; ++i)
    ENSURE(map_index(p.input, p.axes, p.plan, i).has_value());
}

LAW(mapping_index_rejection) {
  const Permuted p{choices};
  const U32 i = std::max(shape::count(p.plan.output), draw_u32(choices));
  ENSURE(fails_with(map_index(p.input, p.axes, p.plan, i), Error::FlatIndexOutOfBounds));
}

LAW(mapped_output) {
  const Mapped m{{choices}};
  ENSURE(m.mapping.output_coordinate == unflatten_words(m.plan.output.dimensions, m.i));
}

LAW(mapped_inverse) {
  const Mapped m{{choices}};
  ENSURE(m.mapping.input_coordinate ==
         inverse_coordinates(m.input.dimensions, m.axes, m.mapping.output_coordinate, 0));
}

LAW(mapped_flat) {
  const Mapped m{{choices}};
  ENSURE(m.mapping.index == flatten_words(m.input.dimensions, m.mapping.input_coordinate, 0));
}

LAW(mapped_bounded) {
  const Mapped m{{choices}};
  ENSURE(m.mapping.index < shape::count(m.input));
}

LAW(inverse_coordinate_roundtrip) {
  const Mapped m{{choices}};
  ENSURE(reorder(m.mapping.input_coordinate, m.axes) == m.mapping.output_coordinate);
}

LAW(mapping_reference) {
  const Mapped m{{choices}};
  ENSURE(m.mapping.index == reference_source(m.input, m.axes, m.plan, m.i));
}

LAW(inverse_mapping_restores_index) {
  const Mapped m{{choices}};
  const List<U32> back = transforms_laws::inverse_axes(m.input, m.axes);
  const Plan inverse = permutation(m.plan.output, back).value();
  const U32 middle = map_index(m.plan.output, back, inverse, m.i).value().index;
  ENSURE(map_index(m.input, m.axes, m.plan, middle).value().index == m.i);
}

}  // namespace
}  // namespace tensorlaws::oracle::layout
