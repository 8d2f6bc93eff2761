#include "autograd/sweep.h"

#include <algorithm>
#include <utility>

namespace tensorlaws::oracle::backward {

Result<void> bump(Slots& slots, Nat count, const Contribution& contribution) {
  if (contribution.target >= count) return {};
  return gradient::accumulate(contribution.shape, slots[contribution.target],
                              contribution.gradient);
}

Result<void> deliver(ListView<Contribution> contributions, Nat count, Slots& slots) {
  for (const Contribution& contribution : contributions) {
    const Result<void> placed = bump(slots, count, contribution);
    if (!placed) return placed;
  }
  return {};
}

Result<Slots> sweep(ListView<Entry> entries, Slots slots, Nat count) {
  for (Nat id = count; id-- > 0;) {
    const gradient::Slot& g = slots[id];
    if (!g) continue;
    const Pass contributions = vjp(entries[id].node, entries[id].saved, *g);
    if (!contributions) return Fail(contributions.error());
    const Result<void> sent = deliver(*contributions, id, slots);
    if (!sent) return Fail(sent.error());
  }
  return slots;
}

Result<Slots> pass(ListView<Entry> entries, Nat output) {
  Slots slots(entries.size());
  if (output >= entries.size()) return slots;
  Result<core::Tensor> ones = core::new_(entries[output].shape, 1.0F);
  if (!ones) return Fail(ones.error());
  slots[output] = *std::move(ones);
  return sweep(entries, std::move(slots), output + 1);
}

bool operands_below(const Node& node, Nat bound) {
  return std::ranges::all_of(operand_ids(node), [&](Nat id) { return id < bound; });
}

bool wired(ListView<Entry> entries) {
  for (Nat id = 0; id < entries.size(); ++id) {
    if (!operands_below(entries[id].node, id)) return false;
  }
  return true;
}

Result<void> merge(List<Entry>& entries, const Slots& gradients) {
  Result<void> result;
  for (Nat id = 0; id < entries.size(); ++id) {
    const gradient::Slot& g = gradients[id];
    if (!g) continue;
    const Result<void> outcome = gradient::accumulate(entries[id].shape, entries[id].grad, *g);
    if (!outcome) result = outcome;
  }
  return result;
}

Result<void> backward(Tape& tape, Nat output) {
  if (output >= tape.entries.size()) return Fail(Error::UnknownNode);
  if (!wired(tape.entries)) return Fail(Error::DanglingOperand);
  const Result<Slots> gradients = pass(tape.entries, output);
  if (!gradients) return Fail(gradients.error());
  return merge(tape.entries, *gradients);
}

}  // namespace tensorlaws::oracle::backward
