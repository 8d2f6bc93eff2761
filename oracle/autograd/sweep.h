// autograd/tensor_backward.bend: one backward pass over the tape.
#pragma once

#include "autograd/vjp.h"

namespace tensorlaws::oracle::backward {

/// The working gradients of one pass, by id.
using Slots = List<gradient::Slot>;

/// Backward.bump: only the first `count` slots can be reached.
Result<void> bump(Slots& slots, Nat count, const Contribution& contribution);

/// Backward.deliver
Result<void> deliver(ListView<Contribution> contributions, Nat count, Slots& slots);

/// Backward.sweep: visits the first `count` entries, from the newest down.
Result<Slots> sweep(ListView<Entry> entries, Slots slots, Nat count);

/// Backward.pass: a slot for each entry. All are empty if `output` is none of them.
Result<Slots> pass(ListView<Entry> entries, Nat output);

/// Backward.operands_below
bool operands_below(const Node& node, Nat bound);

/// Backward.wired
bool wired(ListView<Entry> entries);

/// Backward.merge: a refusal spares only its own entry, and the newest is the one reported.
Result<void> merge(List<Entry>& entries, const Slots& gradients);

/// Backward.backward
Result<void> backward(Tape& tape, Nat output);

}  // namespace tensorlaws::oracle::backward
