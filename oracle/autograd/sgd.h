// autograd/sgd.bend: a step of gradient descent on some of a tape's leaves.
#pragma once

#include "autograd/tape.h"

namespace tensorlaws::oracle::sgd {

/// Sgd.leaf_refusal
std::optional<Error> leaf_refusal(const backward::Node& node);

/// Sgd.refusal_at
std::optional<Error> refusal_at(ListView<backward::Entry> entries, Nat id);

/// Sgd.refusal
std::optional<Error> refusal(ListView<backward::Entry> entries, ListView<Nat> params);

/// Sgd.rate_refusal
std::optional<Error> rate_refusal(F32 lr);

/// Sgd.descend
Result<void> descend(F32 lr, backward::Entry& entry);

/// Sgd.descend_at
Result<void> descend_at(F32 lr, List<backward::Entry>& entries, Nat id);

/// Sgd.descend_all
Result<void> descend_all(F32 lr, ListView<Nat> params, List<backward::Entry>& entries);

/// Sgd.step
Result<void> step(backward::Tape& tape, F32 lr, ListView<Nat> params);

}  // namespace tensorlaws::oracle::sgd
