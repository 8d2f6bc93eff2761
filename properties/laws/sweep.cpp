// The laws of a backward pass, one step at a time. Bend's newest entry is the last one here.
#include <algorithm>

#include "autograd/sum_dims.h"
#include "laws/tapes.h"

namespace tensorlaws::oracle::backward {
namespace {

/// TensorBackward.well_formed
bool well_formed(ListView<Entry> entries) {
  if (entries.empty()) return true;
  const ListView<Entry> older = entries.first(entries.size() - 1);
  const auto is_older = [&](Nat id) { return id < older.size(); };
  return std::ranges::all_of(targets(entries.back().node), is_older) && well_formed(older);
}

/// One node is replaced by another, which may name itself, a newer entry or a missing one.
Tape draw_forged_tape(Choices& choices) {
  Tape tape = draw_used_tape(choices);
  const Nat id = choices.below(tape.entries.size());
  tape.entries[id].node = draw_node(choices, id + choices.between(1, 3));
  return tape;
}

/// With an empty slot for each newer entry, up to `count` in all.
Result<Slots> newer_unset(Result<Slots> slots, Nat count) {
  if (slots) slots->resize(count);
  return slots;
}

bool refused_unchanged(const Tape& before, Nat output, Error error) {
  Tape after = before;
  return fails_with(backward(after, output), error) && same_entries(after.entries, before.entries);
}

/// The slots of a few entries of one shape, and contributions to them.
struct Deliveries {
  Contribution draw_to(Nat target) const { return {target, shape, draw_mostly(choices, shape)}; }

  Choices& choices;
  shape::Shape shape = draw_shape(choices, 0, 2);
  Nat count = choices.between(1, 3);
  Slots slots = draw_slots(choices, List<Entry>(count, {.shape = shape}));
};

/// Merges all entries, and also all but the newest, whose working gradient is `newest`.
struct Merged {
  Merged(Choices& choices, const List<Entry>& entries, const gradient::Slot& newest)
      : all(entries), older(entries.begin(), entries.end() - 1) {
    Slots gradients = draw_slots(choices, older);
    older_outcome = merge(older, gradients);
    gradients.push_back(newest);
    outcome = merge(all, gradients);
  }

  /// Backward.merged_entry
  bool ends_in(const Entry& entry, const Result<void>& own_outcome) const {
    return same_entry(all.back(), entry) && same_entries({all.data(), older.size()}, older) &&
           outcome == (own_outcome ? older_outcome : own_outcome);
  }

  List<Entry> all;
  List<Entry> older;
  Result<void> outcome;
  Result<void> older_outcome;
};

LAW(tensor_backward_unknown) {
  const Tape tape = choices.one_in(16) ? Tape() : draw_forged_tape(choices);
  ENSURE(refused_unchanged(tape, tape.entries.size() + choices.below(3), Error::UnknownNode));
}

LAW(tensor_backward_dangling) {
  const Tape tape = draw_forged_tape(choices);
  given(!wired(tape.entries));
  ENSURE(refused_unchanged(tape, choices.below(tape.entries.size()), Error::DanglingOperand));
}

LAW(tensor_backward_success) {
  Tape tape = choices.one_in(4) ? draw_forged_tape(choices) : draw_used_tape(choices);
  given(wired(tape.entries));
  const Nat output = choices.below(tape.entries.size());
  List<Entry> expected = tape.entries;
  const Result<Slots> gradients = pass(expected, output);
  const Result<void> outcome = gradients ? merge(expected, *gradients) : Fail(gradients.error());
  ENSURE(backward(tape, output) == outcome);
  ENSURE(same_entries(tape.entries, expected));
}

LAW(tensor_wired_matches_operand_bounds) {
  List<Entry> entries(choices.below(5));
  for (Nat id = 0; id < entries.size(); ++id) {
    entries[id].node = id == 0 && !choices.one_in(4)
                           ? Leaf{}
                           : draw_node(choices, std::max<Nat>(id, 1) + choices.below(2));
  }
  ENSURE(wired(entries) == well_formed(entries));
}

LAW(tensor_seed_selected_output) {
  const List<Entry> entries = draw_used_tape(choices).entries;
  const Nat output = choices.below(entries.size());
  ENSURE(same_slots(pass(entries, output),
                    newer_unset(pass({entries.data(), output + 1}, output), entries.size())));
}

LAW(tensor_seeded_sweep) {
  const List<Entry> entries = draw_used_tape(choices).entries;
  const shape::Shape& shape = entries.back().shape;
  Slots seeds(entries.size());
  seeds.back() = core::from_values(shape, List<F32>(shape.elements, 1.0F)).value();
  ENSURE(same_slots(pass(entries, entries.size() - 1), sweep(entries, seeds, entries.size())));
}

LAW(tensor_unreached_sends_nothing) {
  const List<Entry> entries = draw_tape(choices).entries;
  const ListView<Entry> older(entries.data(), entries.size() - 1);
  const Slots pending = draw_slots(choices, older);
  Slots slots = pending;
  slots.emplace_back();
  ENSURE(same_slots(sweep(entries, slots, entries.size()),
                    newer_unset(sweep(older, pending, older.size()), entries.size())));
}

LAW(tensor_deliver_in_order) {
  const Deliveries d{choices};
  List<Contribution> contributions;
  for (Nat left = choices.between(1, 5); left > 0; --left) {
    contributions.push_back(d.draw_to(choices.below(d.count + 1)));
  }
  Slots stepwise = d.slots;
  Result<void> outcome = bump(stepwise, d.count, contributions.front());
  if (outcome)
    outcome = deliver(ListView<Contribution>(contributions).subspan(1), d.count, stepwise);
  Slots at_once = d.slots;
  ENSURE(deliver(contributions, d.count, at_once) == outcome);
  ENSURE(!outcome || same_slots(at_once, stepwise));
}

LAW(tensor_bump_target) {
  Deliveries d{choices};
  const Contribution sent = d.draw_to(choices.below(d.count));
  Slots expected = d.slots;
  const Result<void> outcome = gradient::accumulate(d.shape, expected[sent.target], sent.gradient);
  ENSURE(bump(d.slots, d.count, sent) == outcome);
  ENSURE(same_slots(d.slots, expected));
}

LAW(tensor_merge_accumulates) {
  const List<Entry> entries = draw_used_tape(choices).entries;
  Entry newest = entries.back();
  const core::Tensor g = draw_mostly(choices, newest.shape);
  const Result<void> outcome = gradient::accumulate(newest.shape, newest.grad, g);
  ENSURE(Merged(choices, entries, g).ends_in(newest, outcome));
}

LAW(tensor_merge_keeps_unreached) {
  const List<Entry> entries = draw_used_tape(choices).entries;
  ENSURE(Merged(choices, entries, std::nullopt).ends_in(entries.back(), {}));
}

LAW(tensor_zero_grad_empties) {
  Tape tape = draw_used_tape(choices);
  const Nat count = tape.entries.size();
  zero_grad(tape);
  ENSURE(tape.entries.size() == count);
  for (const Entry& entry : tape.entries) ENSURE(!entry.grad);
}

LAW(tensor_zero_grad_keeps_nodes) {
  const Tape before = draw_used_tape(choices);
  Tape after = before;
  zero_grad(after);
  ENSURE(std::ranges::equal(after.entries, before.entries, same_node, &Entry::node, &Entry::node));
}

LAW(tensor_sum_dims_wraps) {
  using enum signed_::Position::From;
  const core::Tensor input = draw_tensor(choices, draw_dims(choices, 0, 3));
  const U32 limit = std::max<U32>(shape::rank(input.shape), 1);
  List<signed_::Position> axes(choices.below(3));
  for (signed_::Position& axis : axes) {
    axis = {choices.pick({First, Last}), u32::from_nat(choices.below(limit + 1))};
  }
  const bool keepdim = choices.one_in(2);
  const Result<sum_dims::Plan> plan = sum_dims::plan(input.shape, signed_::wrap_all(limit, axes));
  Tape tape;
  const Nat a = leaf(tape, input);
  const Result<Nat> id = sum_dims(tape, a, axes, keepdim);
  if (!plan) {
    ENSURE(fails_with(id, plan.error()) && tape.entries.size() == 1);
    return;
  }
  ENSURE(same_sums(value(tape, id.value()), sum_dims::sum_planned(input, *plan, keepdim)));
  const auto& node = std::get<SumDims>(tape.entries.back().node);
  ENSURE(node.a == a && node.input == input.shape && node.kept == plan->kept);
}

}  // namespace
}  // namespace tensorlaws::oracle::backward
