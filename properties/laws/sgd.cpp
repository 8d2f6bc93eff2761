// The laws of a step of gradient descent.
#include "autograd/sgd.h"

#include <bit>

#include "laws/tapes.h"

namespace tensorlaws::oracle::sgd {
namespace {

using backward::Entry;
using backward::same_entries;
using backward::same_entry;

/// Mostly leaves, some of them twice. The others may be any id, or the first past the tape.
List<Nat> draw_params(Choices& choices, ListView<Entry> entries) {
  List<Nat> leaves;
  for (Nat id = 0; id < entries.size(); ++id) {
    if (backward::targets(entries[id].node).empty()) leaves.push_back(id);
  }
  List<Nat> params(choices.below(5));
  for (Nat& id : params) {
    id = choices.one_in(5) ? choices.below(entries.size() + 1) : choices.pick(leaves);
  }
  return params;
}

/// The arguments of a step.
struct Descent {
  bool refused_unchanged(Error error) const {
    backward::Tape tape{entries};
    return fails_with(step(tape, lr, params), error) && same_entries(tape.entries, entries);
  }

  Choices& choices;
  List<Entry> entries = backward::draw_used_tape(choices).entries;
  F32 lr = draw_value(choices);
  List<Nat> params = draw_params(choices, entries);
};

List<Entry> draw_nodes(Choices& choices, Nat count) {
  List<Entry> entries(count);
  for (Entry& entry : entries) entry.node = backward::draw_node(choices, count);
  return entries;
}

LAW(sgd_empty_slot_kept) {
  Entry before = choices.pick(backward::draw_tape(choices).entries);
  before.grad = std::nullopt;
  Entry after = before;
  ENSURE(descend(draw_value(choices), after).has_value());
  ENSURE(same_entry(after, before));
}

LAW(sgd_step_values) {
  Entry entry = choices.pick(backward::draw_tape(choices).entries);
  entry.grad = backward::draw_mostly(choices, backward::draw_within(choices, entry.shape));
  Entry expected = entry;
  const F32 lr = draw_value(choices);
  const core::Tensor updated =
      backward::cells({.kind = elementwise::Kind::Descend, .lr = lr}, entry.value, *entry.grad);
  ENSURE(descend(lr, entry).has_value());
  ENSURE(same_sums(entry.value, updated));
  expected.value = entry.value;
  ENSURE(same_entry(entry, expected));
}

LAW(sgd_update_reaches_target) {
  Descent d{choices};
  const Nat id = choices.below(d.entries.size());
  List<Entry> expected = d.entries;
  ENSURE(descend_at(d.lr, d.entries, id) == descend(d.lr, expected[id]));
  ENSURE(same_entries(d.entries, expected));
}

LAW(sgd_no_params) {
  const Descent d{choices};
  List<Entry> after = d.entries;
  ENSURE(descend_all(d.lr, {}, after).has_value());
  ENSURE(same_entries(after, d.entries));
}

LAW(sgd_params_in_order) {
  Descent d{choices};
  const Nat id = choices.below(d.entries.size() + 1);
  List<Entry> expected = d.entries;
  Result<void> outcome = descend_at(d.lr, expected, id);
  if (outcome) outcome = descend_all(d.lr, d.params, expected);
  ENSURE(descend_all(d.lr, cons(id, d.params), d.entries) == outcome);
  ENSURE(same_entries(d.entries, expected));
}

LAW(sgd_refusal_reads_target) {
  const List<Entry> entries = draw_nodes(choices, choices.between(1, 5));
  const Nat id = choices.below(entries.size());
  ENSURE(refusal_at(entries, id) == leaf_refusal(entries[id].node));
}

LAW(sgd_only_leaves_accepted) {
  const backward::Node node = backward::draw_node(choices, 4);
  ENSURE(leaf_refusal(node) ==
         (backward::targets(node).empty() ? std::nullopt : std::optional(Error::NotLeaf)));
}

LAW(sgd_refusal_unknown) {
  const List<Entry> entries = draw_nodes(choices, choices.below(5));
  ENSURE(refusal_at(entries, entries.size() + draw_u32(choices)) == Error::UnknownNode);
}

LAW(sgd_negative_rate_refused) {
  const F32 lr = draw_value(choices);
  given(lr < 0);
  ENSURE(rate_refusal(lr) == Error::InvalidLearningRate);
}

LAW(sgd_rate_accepted) {
  const F32 lr = draw_value(choices);
  given(!(lr < 0));
  ENSURE(!rate_refusal(lr));
}

LAW(sgd_rate_edges) {
  for (const U32 word : {0U, 0x80000000U, 0x3C23D70AU, 0x7FC00000U, 0xFFC00000U, 0x7F800000U}) {
    ENSURE(!rate_refusal(std::bit_cast<F32>(word)));
  }
  for (const U32 word : {0x80000001U, 0xBE800000U, 0xFF7FFFFFU, 0xFF800000U}) {
    ENSURE(rate_refusal(std::bit_cast<F32>(word)) == Error::InvalidLearningRate);
  }
}

LAW(sgd_step_refused) {
  Descent d{choices};
  d.params.push_back(choices.below(d.entries.size() + 2));
  const std::optional<Error> error = refusal(d.entries, d.params);
  given(error.has_value());
  ENSURE(d.refused_unchanged(*error));
}

LAW(sgd_step_rate_refused) {
  const Descent d{choices};
  const std::optional<Error> error = rate_refusal(d.lr);
  given(!refusal(d.entries, d.params) && error);
  ENSURE(d.refused_unchanged(*error));
}

LAW(sgd_step_accepted) {
  Descent d{choices};
  given(!refusal(d.entries, d.params) && !rate_refusal(d.lr));
  backward::Tape tape{d.entries};
  ENSURE(step(tape, d.lr, d.params) == descend_all(d.lr, d.params, d.entries));
  ENSURE(same_entries(tape.entries, d.entries));
}

}  // namespace
}  // namespace tensorlaws::oracle::sgd
