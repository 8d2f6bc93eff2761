// The laws of a whole elementwise op, and of the build that every op runs on.
#include "laws/draws.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws::oracle::elementwise {
namespace {

using namespace elementwise_laws;

/// A build whose cell shows every argument that it was given.
struct Marked {
  static Nat prepare(Nat q) { return q + 1; }

  static F32 mark(Nat p, Nat position, Nat s, bool inside) {
    return static_cast<F32>((p * 10 + s) * 1000 + position) * (inside ? 1.0F : -1.0F);
  }

  Array<F32> built(Nat splits) const {
    return parallel::build(prepare, mark, request, b.depth, splits, b.count, b.base, state);
  }

  Choices& choices;
  Build b = draw_build(choices);
  Nat request = choices.below(10);
  Nat state = choices.below(10);
};

/// Now and then an input does not have the plan's shape.
Binary draw_any_binary(Choices& choices) {
  Binary b = draw_binary(choices);
  if (choices.one_in(4)) b.left = draw_tensor(choices, draw_dims(choices));
  if (choices.one_in(4)) b.right = draw_tensor(choices, draw_dims(choices));
  return b;
}

Result<core::Tensor> run_loop(Choices& choices, const Binary& b, Nat fuel, Nat cursor) {
  return loop(fuel, b.operation, b.plan, cursor, b.left, b.right,
              draw_tensor(choices, b.plan.output.dimensions));
}

/// The depth of the tree that `take` gives.
Nat depth_of(const core::Tensor& tensor) { return tensor.storage ? tensor.storage->depth : 0; }

LAW(parallel_build_balanced) {
  const Marked m{choices};
  ENSURE(model::Balanced(m.b.depth, m.built(m.b.splits)));
}

LAW(parallel_build_cells) {
  const Marked m{choices};
  const model::Path path = draw_path(choices, m.b.depth);
  const Nat position = model::offset(m.b.depth, path) + m.b.base;
  ENSURE(model::observe(m.b.depth, m.built(m.b.splits), path) ==
         Marked::mark(Marked::prepare(m.request), position, m.state, position < m.b.count));
}

LAW(parallel_build_sequential) {
  const Marked m{choices};
  ENSURE(same_tree(m.built(m.b.splits), m.built(0)));
}

LAW(build_cell) {
  const Operation operation = draw_operation(choices);
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  const Nat dl = choices.between(0, 5);
  const Nat dr = choices.between(0, 5);
  const Array<F32> la = draw_array(choices, dl);
  const Array<F32> ra = draw_array(choices, dr);
  const Build b = draw_build(choices);
  const Array<F32> out = build(b.depth, b.splits, operation, plan, b.count, b.base, la, ra);
  ENSURE(model::every_path(b.depth, [&](model::Path path) {
    const Nat position = model::offset(b.depth, path) + b.base;
    return same_word(operation, model::observe(b.depth, out, path),
                     position < b.count
                         ? want(operation, shape::index_map(plan), {dl, la}, {dr, ra}, position)
                         : 0.0F);
  }));
}

LAW(taken) {
  const core::Tensor tensor = draw_tensor(choices, draw_any_shape(choices).dimensions);
  const Array<F32>& copy = take(tensor);
  ENSURE(model::Balanced(depth_of(tensor), copy));
  const Reader<F32> reader(depth_of(tensor), copy);
  for (U32 index = 0; index < tensor.shape.elements; ++index) {
    ENSURE(same(reader.at(index), core::checked_observe(tensor, index)));
  }
}

LAW(output_cell) {
  const Binary b = draw_binary(choices);
  const Nat length = b.plan.output.elements;
  const Nat depth = choices.between(0, 9);
  given(storage::bounds(depth, length));
  const Array<F32> out =
      build(depth, splits(depth), b.operation, b.plan, length, 0, take(b.left), take(b.right));
  for (U32 index = 0; index < length; ++index) {
    ENSURE(same_word(b.operation, Reader<F32>(depth, out).at(index),
                     expected(b.operation, b.plan, b.left, b.right, index).value()));
  }
}

LAW(binary_mapping) {
  const Binary b = draw_binary(choices);
  ENSURE(PrefixMapping(b.operation, b.plan, b.left, b.right, b.plan.output.elements,
                       binary(b.operation, b.left, b.right).value()));
}

LAW(successful_elementwise_binary) {
  const Binary b = draw_binary(choices);
  const Result<core::Tensor> result = binary(b.operation, b.left, b.right);
  ENSURE(result && BinaryModel(b.operation, b.left, b.right, result));
}

LAW(independent_elementwise_binary) {
  const Binary b = draw_binary(choices);
  ENSURE(IndependentMapping(b.operation, b.plan, b.left, b.right,
                            binary(b.operation, b.left, b.right).value()));
}

LAW(binary_valid_success) {
  const Aligned drawn = draw_aligned(choices);
  const core::Tensor left = draw_tensor(choices, drawn.left);
  const core::Tensor right = draw_tensor(choices, drawn.right);
  ENSURE(binary(draw_operation(choices), left, right).has_value());
}

LAW(binary_successful_output_dimensions) {
  const Aligned drawn = draw_aligned(choices);
  const core::Tensor left = draw_tensor(choices, drawn.left);
  const core::Tensor right = draw_tensor(choices, drawn.right);
  ENSURE(binary(draw_operation(choices), left, right).value().shape.dimensions == drawn.output);
}

LAW(broadcast_step_mapping) {
  const Binary b = draw_binary(choices);
  given(b.plan.output.elements > 0);
  const U32 index = choices.below(b.plan.output.elements);
  const auto [left, right] = input_indices(b.plan, index).value();
  ENSURE(same_word(b.operation, core::observe(run_loop(choices, b, 1, index).value(), index),
                   scalar(b.operation, core::read_flat(b.left, left).value(),
                          core::read_flat(b.right, right).value())));
}

LAW(actual_elementwise_step) {
  const Binary b = draw_any_binary(choices);
  const U32 index = choices.below(b.plan.output.elements + 2);
  const List<F32> before = draw_words(choices, b.plan.output.elements);
  const Result<core::Tensor> after = loop(1, b.operation, b.plan, index, b.left, b.right,
                                          draw_holding(choices, b.plan.output, before));
  given(after.has_value());
  const std::optional<F32> written = core::checked_observe(*after, index);
  ENSURE(written &&
         same_word(b.operation, written, expected(b.operation, b.plan, b.left, b.right, index)));
  for (U32 other = 0; other < before.size(); ++other) {
    ENSURE(other == index || same(core::checked_observe(*after, other), before[other]));
  }
}

LAW(successful_elementwise_loop) {
  const Binary b = draw_any_binary(choices);
  const Result<core::Tensor> output = run_loop(choices, b, b.plan.output.elements, 0);
  given(output.has_value());
  ENSURE(PrefixMapping(b.operation, b.plan, b.left, b.right, b.plan.output.elements, *output));
}

LAW(independent_elementwise_loop) {
  const Binary b = draw_any_binary(choices);
  const Result<core::Tensor> output = run_loop(choices, b, b.plan.output.elements, 0);
  given(output.has_value());
  ENSURE(IndependentMapping(b.operation, b.plan, b.left, b.right, *output));
}

LAW(input_indices_refines) {
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  const U32 index = draw_u32(choices);
  ENSURE(maybe(input_indices(plan, index)) == offset_spec(plan, index));
}

LAW(input_indices_acceptance) {
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  const U32 index = draw_u32(choices);
  ENSURE(input_indices(plan, index).has_value() ==
         (index < shape::numel(shape::extents(plan.output))));
}

LAW(expected_projection_refines) {
  const Binary b = draw_any_binary(choices);
  const U32 index = draw_u32(choices);
  ENSURE(same_word(b.operation, expected(b.operation, b.plan, b.left, b.right, index),
                   specified_expected(b.operation, b.left, b.right, offset_spec(b.plan, index))));
}

}  // namespace
}  // namespace tensorlaws::oracle::elementwise
