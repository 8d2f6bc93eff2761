// Our extension: single cells of the losses and of their gradients, which no law states. A property
// shows that they are the words that the tape gives.
#pragma once

#include <utility>

#include "base/f32_type.h"
#include "extension/reader.h"
#include "shape/broadcast.h"

namespace tensorlaws::oracle::losses {

/// Two inputs, and how they broadcast.
struct Differences {
  shape::BroadcastPlan plan;
  Reader<F32> input;
  Reader<F32> target;
  shape::Index map = shape::index_map(plan);

  /// The two words that meet at a position of the broadcast shape.
  std::pair<F32, F32> operands(Nat position) const;
};

F32 mse_loss(const Differences& differences);

/// What a position of the broadcast shape sends to the input, if the loss has the gradient `g`.
F32 mse_contribution(const Differences& differences, F32 g, Nat position);

struct Logits {
  Reader<F32> words;
  List<U32> targets;
  Nat columns;

  F32 at(Nat row, Nat column) const;
};

/// What a row's log-probabilities subtract from its logits, in this order.
struct Normalizer {
  F32 maximum;
  F32 logarithm;
};

Normalizer normalizer(const Logits& logits, Nat row);

F32 cross_entropy(const Logits& logits);

/// Both contributions to one logit, added as an empty slot adds them.
F32 cross_entropy_gradient(const Logits& logits, const Normalizer& of_row, F32 g, Nat row,
                           Nat column);

}  // namespace tensorlaws::oracle::losses
