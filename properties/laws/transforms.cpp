// The laws of permute, transpose and reshape, with unsigned axes and sizes.
#include "tensor/transforms.h"

#include "laws/draws.h"
#include "tensor/transforms_laws.h"
#include "tensor/transpose.h"
#include "tensor/values.h"

namespace tensorlaws::oracle::transforms {
namespace {

using namespace transforms_laws;

struct Source {
  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  Nat rank = input.dimensions.size();
  List<F32> words = draw_words(choices, input.elements);
  core::Tensor source = draw_holding(choices, input, words);
};

struct Permuted : Source {
  List<U32> axes = draw_permutation(choices, rank);
  layout::Plan plan = layout::permutation(input, axes).value();
};

struct Transposed : Source {
  U32 a = choices.below(transpose::axis_limit(rank));
  U32 b = choices.below(transpose::axis_limit(rank));
  List<U32> axes = layout::transpose_axes(input.dimensions, a, b, 0);
};

struct Reshaped : Source {
  List<U32> dims = draw_regrouped(choices, input.dimensions);
  Result<core::Tensor> result = reshape(source, dims);
};

/// Axes for which each of the three conditions fails now and then.
struct Request {
  Choices& choices;
  shape::Shape input = draw_any_shape(choices);
  List<U32> axes = draw_any_axes(choices, input.dimensions.size());
  bool ranked = axes.size() == input.dimensions.size();
  bool bounded = layout::bounded(axes, shape::rank(input));

  Result<core::Tensor> run() const {
    return permute_copy(draw_tensor(choices, input.dimensions), axes);
  }
};

/// A copy keeps no word that lies past the length, so only the cells count.
bool restores(const core::Tensor& source, const Result<core::Tensor>& result) {
  if (!result || result->shape != source.shape) return false;
  for (U32 index = 0; index < source.shape.elements; ++index) {
    if (!same(core::observe(*result, index), core::observe(source, index))) return false;
  }
  return true;
}

/// Mostly an axis of a shape of that rank, or the one after the last.
U32 draw_any_axis(Choices& choices, Nat rank) {
  return choices.one_in(8) ? draw_u32(choices) : choices.below(transpose::axis_limit(rank) + 1);
}

LAW(copy_step_valid_success) {
  const Permuted p{{choices}};
  given(p.input.elements > 0);
  core::Tensor target = draw_tensor(choices, p.plan.output.dimensions);
  ENSURE(copy_step(p.axes, p.plan, p.source, target, choices.below(p.input.elements)).has_value());
}

LAW(checked_copy_step_mapping) {
  const Permuted p{{choices}};
  given(p.input.elements > 0);
  const U32 i = choices.below(p.input.elements);
  core::Tensor target = draw_tensor(choices, p.plan.output.dimensions);
  copy_step(p.axes, p.plan, p.source, target, i).value();
  const U32 from = layout::map_index(p.input, p.axes, p.plan, i).value().index;
  ENSURE(same(core::observe(target, i), p.words.at(from)));
}

LAW(copy_loop_valid_success) {
  const Permuted p{{choices}};
  const Nat cursor = choices.between(0, p.input.elements);
  const Nat fuel = choices.between(0, p.input.elements - cursor);
  core::Tensor target = draw_tensor(choices, p.plan.output.dimensions);
  ENSURE(copy_loop(fuel, p.axes, p.plan, p.source, std::move(target), cursor).has_value());
}

LAW(whole_copy_interpretation) {
  const Permuted p{{choices}};
  core::Tensor target = draw_tensor(choices, p.plan.output.dimensions);
  target = copy_loop(p.input.elements, p.axes, p.plan, p.source, std::move(target), 0).value();
  ENSURE(Prefix(p.axes, p.plan, p.source, target, p.input.elements));
}

LAW(permute_axes_length_rejection) {
  const Request r{choices};
  given(!r.ranked);
  ENSURE(fails_with(r.run(), Error::AxesLengthMismatch));
}

LAW(permute_axis_bounds_rejection) {
  const Request r{choices};
  given(r.ranked && !r.bounded);
  ENSURE(fails_with(r.run(), Error::AxisOutOfBounds));
}

LAW(permute_duplicate_axes_rejection) {
  const Request r{choices};
  given(r.ranked && r.bounded && !layout::unique(r.axes));
  ENSURE(fails_with(r.run(), Error::DuplicateAxis));
}

LAW(permute_valid_success) {
  const Request r{choices};
  given(layout::bijective(r.input, r.axes));
  ENSURE(r.run().has_value());
}

LAW(permute_result_interpretation) {
  const Source s{choices};
  const List<U32> axes = (choices.one_in(4) ? draw_any_axes : draw_permutation)(choices, s.rank);
  ENSURE(PublicMeaning(axes, s.source, permute_copy(s.source, axes)));
}

LAW(permute_contract) {
  const Permuted p{{choices}};
  ENSURE(PermuteContract(p.input, p.words, p.axes, permute_copy(p.source, p.axes)));
}

LAW(permute_inverse_restoration) {
  const Permuted p{{choices}};
  const core::Tensor middle = permute_copy(p.source, p.axes).value();
  ENSURE(restores(p.source, permute_copy(middle, inverse_axes(p.input, p.axes))));
}

LAW(permute_source_transposed) {
  const U32 rows = choices.between(1, 1024);
  const U32 columns = choices.between(1, 1024);
  const Nat j = choices.below(columns);
  const Nat l = choices.below(rows);
  const shape::Shape input = shape::construct({rows, columns}).value();
  ENSURE(values::permute_source(input, List<U32>{1, 0})(j * rows + l) == l * columns + j);
}

LAW(transpose_axes_requested) {
  const Transposed t{{choices}};
  ENSURE(t.axes == transpose::requested_axes(t.rank, t.a, t.b));
}

LAW(transpose_axes_valid) {
  const Transposed t{{choices}};
  ENSURE(layout::bijective(t.input, t.axes));
}

LAW(transpose_axes_self_inverse) {
  const Transposed t{{choices}};
  ENSURE(inverse_axes(t.input, t.axes) == t.axes);
}

LAW(transpose_axis_bounds_rejection) {
  const Source s{choices};
  const U32 a = draw_any_axis(choices, s.rank);
  const U32 b = draw_any_axis(choices, s.rank);
  given(std::max(a, b) >= std::max(shape::rank(s.input), 1U));
  ENSURE(fails_with(transpose_copy(s.source, a, b), Error::AxisOutOfBounds));
}

LAW(transpose_valid_success) {
  const Transposed t{{choices}};
  ENSURE(transpose_copy(t.source, t.a, t.b).has_value());
}

LAW(transpose_result_interpretation) {
  const Source s{choices};
  const U32 a = draw_any_axis(choices, s.rank);
  const U32 b = draw_any_axis(choices, s.rank);
  ENSURE(PublicMeaning(layout::transpose_axes(s.input.dimensions, a, b, 0), s.source,
                       transpose_copy(s.source, a, b)));
}

LAW(transpose_contract) {
  const Transposed t{{choices}};
  ENSURE(PermuteContract(t.input, t.words, transpose::swapped_axes(t.input, t.a, t.b),
                         transpose_copy(t.source, t.a, t.b)));
}

LAW(transpose_inverse_restoration) {
  const Transposed t{{choices}};
  ENSURE(restores(t.source, transpose_copy(transpose_copy(t.source, t.a, t.b).value(), t.a, t.b)));
}

LAW(reshape_element_count_rejection) {
  const shape::Shape input = draw_any_shape(choices);
  const shape::Shape target = draw_any_shape(choices);
  given(input.elements != target.elements);
  ENSURE(fails_with(reshape(draw_tensor(choices, input.dimensions), target.dimensions),
                    Error::ElementCountMismatch));
}

LAW(reshape_valid_success) { ENSURE(Reshaped{{choices}}.result.has_value()); }

LAW(reshape_target_dimensions) {
  const Reshaped r{{choices}};
  ENSURE(r.result.value().shape.dimensions == r.dims);
}

LAW(reshape_linear_order) {
  const Reshaped r{{choices}};
  const U32 index = draw_u32(choices);
  ENSURE(same(core::observe(r.result.value(), index), core::observe(r.source, index)));
}

LAW(reshape_result_interpretation) {
  const Source s{choices};
  const List<U32> dims =
      choices.one_in(4) ? draw_any_dims(choices) : draw_regrouped(choices, s.input.dimensions);
  ENSURE(ReshapeMeaning(s.source, dims, reshape(s.source, dims)));
}

LAW(reshape_inverse_valid_success) {
  const Reshaped r{{choices}};
  ENSURE(reshape(r.result.value(), r.input.dimensions).has_value());
}

LAW(reshape_inverse_observations) {
  const Reshaped r{{choices}};
  const Result<core::Tensor> back = reshape(r.result.value(), r.input.dimensions);
  ENSURE(back && ReshapeMeaning(r.source, r.input.dimensions, back));
}

}  // namespace
}  // namespace tensorlaws::oracle::transforms
