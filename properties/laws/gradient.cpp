// The laws of a gradient's slot.
#include "laws/tapes.h"

namespace tensorlaws::oracle::gradient {
namespace {

using backward::same_slot;
using backward::same_words;
using backward::words_of;

/// Often the shape's own extents, and otherwise others with the same product.
core::Tensor draw_for(Choices& choices, const shape::Shape& shape) {
  if (choices.one_in(4)) return draw_tensor(choices, draw_regrouped(choices, shape.dimensions));
  return backward::draw_mostly(choices, shape);
}

/// A call of `accumulate`, with the slot before and after it.
struct Accumulation {
  Choices& choices;
  shape::Shape shape = draw_shape(choices, 0, 3);
  Slot before = choices.one_in(3) ? Slot() : draw_for(choices, shape);
  core::Tensor contribution = draw_for(choices, shape);
  Slot after = before;
  Result<void> outcome = accumulate(shape, after, contribution);
};

/// Gradient.grad has no mirror of its own, so its laws are read through the tape.
Slot read_on_a_tape(Choices& choices, const Slot& slot) {
  backward::Tape tape = backward::draw_used_tape(choices);
  const Nat id = choices.below(tape.entries.size());
  tape.entries[id].grad = slot;
  return backward::grad(tape, id).value();
}

LAW(gradient_unset_zeros) {
  const shape::Shape shape = draw_any_shape(choices);
  ENSURE(same_words(gradient(shape, std::nullopt).value(),
                    core::from_values(shape, List<F32>(shape.elements, 0.0F)).value()));
}

LAW(gradient_held) {
  const shape::Shape shape = draw_shape(choices);
  const core::Tensor held = draw_for(choices, shape);
  ENSURE(same_outcome(gradient(shape, held), held));
}

LAW(accumulate_mapping) {
  const Accumulation a{choices};
  given(a.outcome.has_value());
  ENSURE(a.after && a.after->shape == a.shape);
  if (!a.before) {
    ENSURE(same_words(*a.after, a.contribution));
    return;
  }
  List<F32> totals = words_of(*a.before);
  const List<F32> added = words_of(a.contribution);
  for (std::size_t at = 0; at < totals.size(); ++at) totals[at] += added.at(at);
  ENSURE(same_sums(*a.after, core::from_values(a.shape, totals)));
}

LAW(accumulate_refusal_keeps) {
  const Accumulation a{choices};
  given(!a.outcome);
  ENSURE(fails_with(a.outcome, Error::ShapeMismatch));
  ENSURE(same_slot(a.after, a.before));
}

LAW(accumulate_valid_success) {
  const Accumulation a{choices};
  given(a.contribution.shape == a.shape && (!a.before || a.before->shape == a.shape));
  ENSURE(a.outcome.has_value());
}

LAW(accumulate_wrong_shape_refused) {
  const Accumulation a{choices};
  given(a.contribution.shape != a.shape);
  ENSURE(fails_with(a.outcome, Error::ShapeMismatch));
  ENSURE(same_slot(a.after, a.before));
}

LAW(grad_unset_none) { ENSURE(!read_on_a_tape(choices, std::nullopt)); }

LAW(grad_held_some) {
  const Slot held = draw_tensor(choices, draw_dims(choices));
  ENSURE(same_slot(read_on_a_tape(choices, held), held));
}

LAW(reset_unset) {
  Slot slot = backward::draw_slot(choices, draw_shape(choices));
  reset(slot);
  ENSURE(!slot);
}

LAW(reset_then_accumulate_moves_in) {
  const Slot contribution = draw_tensor(choices, draw_dims(choices));
  Slot slot = backward::draw_slot(choices, contribution->shape);
  reset(slot);
  ENSURE(accumulate(contribution->shape, slot, *contribution).has_value());
  ENSURE(same_slot(slot, contribution));
}

}  // namespace
}  // namespace tensorlaws::oracle::gradient
