// The laws of a whole elementwise op, and of the build that every op runs on.
#include "laws/draws.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws::oracle::elementwise {
namespace {

using namespace elementwise_laws;

/// A build whose cell shows every argument that it was given.
Array<F32> marked_build(const Build& b, Nat splits) {
  const auto prepare = [](Nat request) { return request * 1000; };
  const auto mark = [](Nat prepared, Nat position, Nat state, bool inside) {
    return static_cast<F32>(prepared + state + position) * (inside ? 1.0F : -1.0F);
  };
  return parallel::build(prepare, mark, Nat{7}, b.depth, splits, b.count, b.base, Nat{500});
}

Result<core::Tensor> run_loop(Choices& choices, const Binary& b, Nat fuel, Nat cursor) {
  return loop(fuel, b.operation, b.plan, cursor, b.left, b.right,
              draw_tensor(choices, b.plan.output.dimensions));
}

LAW(parallel_build_balanced) {
  const Build b = draw_build(choices);
  ENSURE(model::Balanced(b.depth, marked_build(b, b.splits)));
}

LAW(parallel_build_cells) {
  const Build b = draw_build(choices);
  const model::Path path = draw_path(choices, b.depth);
  const Nat position = model::offset(b.depth, path) + b.base;
  ENSURE(model::observe(b.depth, marked_build(b, b.splits), path) ==
         static_cast<F32>(7500 + position) * (position < b.count ? 1.0F : -1.0F));
}

LAW(parallel_build_sequential) {
  const Build b = draw_build(choices);
  ENSURE(same_tree(marked_build(b, b.splits), marked_build(b, 0)));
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
  const core::Tensor tensor = draw_tensor(choices, draw_dims(choices));
  given(tensor.shape.elements > 0);
  const U32 index = choices.below(tensor.shape.elements);
  ENSURE(same(Reader<F32>(tensor.storage.value().depth, take(tensor)).at(index),
              core::checked_observe(tensor, index)));
}

LAW(output_cell) {
  const Binary b = draw_binary(choices);
  given(b.plan.output.elements > 0);
  const U32 index = choices.below(b.plan.output.elements);
  ENSURE(same_word(b.operation, core::observe(binary(b.operation, b.left, b.right).value(), index),
                   expected(b.operation, b.plan, b.left, b.right, index).value()));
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
  const Binary b = draw_binary(choices);
  given(b.plan.output.elements > 0);
  const U32 index = choices.below(b.plan.output.elements);
  const List<F32> before = draw_words(choices, b.plan.output.elements);
  const core::Tensor after = loop(1, b.operation, b.plan, index, b.left, b.right,
                                  core::from_values(b.plan.output, before).value())
                                 .value();
  for (U32 at = 0; at < before.size(); ++at) {
    ENSURE(at == index ? same_word(b.operation, core::observe(after, at),
                                   expected(b.operation, b.plan, b.left, b.right, at))
                       : same(core::observe(after, at), before[at]));
  }
}

LAW(successful_elementwise_loop) {
  const Binary b = draw_binary(choices);
  const Nat cells = b.plan.output.elements;
  ENSURE(PrefixMapping(b.operation, b.plan, b.left, b.right, cells,
                       run_loop(choices, b, cells, 0).value()));
}

LAW(independent_elementwise_loop) {
  const Binary b = draw_binary(choices);
  ENSURE(IndependentMapping(b.operation, b.plan, b.left, b.right,
                            run_loop(choices, b, b.plan.output.elements, 0).value()));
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
  Binary b = draw_binary(choices);
  // The law holds for tensors that are not the plan's too.
  if (choices.one_in(4)) b.left = draw_tensor(choices, draw_dims(choices));
  const U32 index = draw_u32(choices);
  ENSURE(same_word(b.operation, expected(b.operation, b.plan, b.left, b.right, index),
                   specified_expected(b.operation, b.left, b.right, offset_spec(b.plan, index))));
}

}  // namespace
}  // namespace tensorlaws::oracle::elementwise
