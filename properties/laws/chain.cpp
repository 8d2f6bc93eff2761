// The chain rule. The sweep pushes each contribution to its operand at once. In the second program
// here, each entry collects what was sent to it only when its own turn comes.
#include "laws/tapes.h"

namespace tensorlaws::oracle::backward {
namespace {

/// TensorChain.take. The log has the oldest first, and no id is asked for twice.
Result<gradient::Slot> collected(ListView<Contribution> log, Nat id, gradient::Slot slot) {
  for (const Contribution& sent : log) {
    if (sent.target != id) continue;
    const Result<void> added = gradient::accumulate(sent.shape, slot, sent.gradient);
    if (!added) return Fail(added.error());
  }
  return slot;
}

/// TensorChain.chained, with a starting slot for each entry.
Result<Slots> chained(ListView<Entry> entries, ListView<gradient::Slot> starts,
                      List<Contribution> log) {
  if (entries.empty()) return Slots();
  const Nat id = entries.size() - 1;
  const Result<gradient::Slot> g = collected(log, id, starts[id]);
  if (!g) return Fail(g.error());
  if (*g) {
    const Pass sent = vjp(entries[id].node, entries[id].saved, **g);
    if (!sent) return Fail(sent.error());
    log.insert(log.end(), sent->begin(), sent->end());
  }
  Result<Slots> slots = chained(entries.first(id), starts, std::move(log));
  if (slots) slots->push_back(*g);
  return slots;
}

/// The laws hold of any tape, so a sum's second operand may be any id, even its own.
List<Entry> draw_rewired(Choices& choices) {
  List<Entry> entries = draw_tape(choices).entries;
  for (Entry& entry : entries) {
    Add* node = std::get_if<Add>(&entry.node);
    if (node != nullptr && choices.one_in(4)) node->b = choices.below(entries.size() + 1);
  }
  return entries;
}

LAW(tensor_sweep_chain_rule) {
  const List<Entry> entries = draw_rewired(choices);
  const Slots starts = draw_slots(choices, entries);
  const Result<Slots> swept = sweep(entries, starts, entries.size());
  given(swept.has_value());
  ENSURE(same_slots(chained(entries, starts, {}), swept));
}

LAW(tensor_backward_chain_rule) {
  const List<Entry> entries = draw_rewired(choices);
  const Nat output = choices.one_in(3) ? choices.below(entries.size()) : entries.size() - 1;
  Slots seeds(entries.size());
  seeds[output] = core::new_(entries[output].shape, 1.0F).value();
  const Result<Slots> gradients = pass(entries, output);
  given(gradients.has_value());
  ENSURE(same_slots(chained(entries, seeds, {}), gradients));
}

}  // namespace
}  // namespace tensorlaws::oracle::backward
