// The laws of constructing, reading and writing a tensor.
#include <algorithm>

#include "laws/draws.h"

namespace tensorlaws::oracle::core {
namespace {

/// A tensor with at least one cell, before and after a write to one of them.
struct Written {
  explicit Written(Choices& choices) {
    const shape::Shape shape = draw_shape(choices);
    given(shape.elements > 0);
    before = draw_words(choices, shape.elements);
    tensor = draw_holding(choices, shape, before);
    index = choices.below(shape.elements);
    value = draw_value(choices);
    ENSURE(write_flat(tensor, index, value).has_value());
  }

  List<F32> before;
  Tensor tensor;
  U32 index = 0;
  F32 value = 0;
};

/// Mostly as many values as the shape has cells.
List<F32> draw_values_for(Choices& choices, const shape::Shape& shape) {
  return draw_words(choices, choices.one_in(3) ? choices.below(9) : shape.elements);
}

void ensure_holds(const Tensor& tensor, const List<F32>& values) {
  for (U32 index = 0; index < values.size(); ++index) {
    ENSURE(same(observe(tensor, index), values[index]));
    ENSURE(same(checked_observe(tensor, index), values[index]));
  }
}

/// Rarely at the capacity: such a tensor takes a while to build.
shape::Shape draw_fitting_shape(Choices& choices) {
  if (!choices.one_in(200)) return draw_any_shape(choices);
  return shape::construct(draw_regrouped(choices, List<U32>{1024, 1024})).value();
}

LAW(core_new_complete) {
  const shape::Shape shape = draw_fitting_shape(choices);
  const F32 fill = draw_value(choices);
  const Tensor tensor = new_(shape, fill).value();
  ENSURE(storage::length(tensor.storage) == shape::logical_numel(shape.dimensions));
  ensure_holds(tensor, List<F32>(std::min<Nat>(shape.elements, 256), fill));
}

LAW(indexed_length) {
  const Tensor tensor = draw_tensor(choices, draw_dims(choices));
  ENSURE(storage::length(tensor.storage) == shape::logical_numel(tensor.shape.dimensions));
}

LAW(successful_construction_dimensions) {
  const shape::Shape shape = draw_any_shape(choices);
  const Result<Tensor> tensor = construct(shape.dimensions, draw_values_for(choices, shape));
  given(tensor.has_value());
  ENSURE(tensor->shape.dimensions == shape.dimensions);
}

LAW(successful_value_count) {
  const shape::Shape shape = draw_shape(choices);
  const List<F32> values = draw_values_for(choices, shape);
  given(values.size() != shape::logical_numel(shape.dimensions));
  ENSURE(fails_with(from_values(shape, values), Error::ValueCountMismatch));
}

LAW(public_from_values_complete) {
  const shape::Shape shape = draw_fitting_shape(choices);
  ENSURE(from_values(shape, draw_words(choices, shape.elements)).has_value());
}

LAW(public_construction_complete) {
  const List<U32> dims = draw_fitting_shape(choices).dimensions;
  ENSURE(construct(dims, draw_words(choices, shape::logical_numel(dims))).has_value());
}

LAW(public_from_values_elements) {
  const shape::Shape shape = draw_shape(choices);
  const List<F32> values = draw_words(choices, shape.elements);
  ensure_holds(from_values(shape, values).value(), values);
}

LAW(public_construction_elements) {
  const List<U32> dims = draw_dims(choices);
  const List<F32> values = draw_words(choices, shape::logical_numel(dims));
  ensure_holds(construct(dims, values).value(), values);
}

LAW(checked_reader_source) {
  const Tensor tensor = draw_tensor(choices, draw_dims(choices));
  const U32 index = draw_u32(choices);
  ENSURE(same(maybe(read_flat(tensor, index)), checked_observe(tensor, index)));
}

LAW(tensor_write_mapping) {
  const Written written(choices);
  ENSURE(same(observe(written.tensor, written.index), written.value));
}

LAW(tensor_write_frame) {
  const Written written(choices);
  for (U32 other = 0; other < written.before.size(); ++other) {
    ENSURE(other == written.index || same(observe(written.tensor, other), written.before[other]));
  }
}

LAW(checked_writer_source) {
  const shape::Shape shape = draw_shape(choices);
  List<F32> words = draw_words(choices, shape.elements);
  Tensor tensor = draw_holding(choices, shape, words);
  const U32 index = choices.one_in(4) ? draw_u32(choices) : choices.below(shape.elements + 1);
  const F32 value = draw_value(choices);
  given(write_flat(tensor, index, value).has_value());
  ENSURE(same(checked_observe(tensor, index), value));
  words.at(index) = value;
  ensure_holds(tensor, words);
}

}  // namespace
}  // namespace tensorlaws::oracle::core
