// autograd/tensor_backward.bend: what each kind of node sends to its operands.
#pragma once

#include "autograd/tape.h"

namespace tensorlaws::oracle::backward {

/// Backward.Contribution
struct Contribution {
  Nat target;
  shape::Shape shape;
  core::Tensor gradient;
};

/// Backward.Pass, without the saved values and the gradient, which Bend only hands back.
using Pass = Result<List<Contribution>>;

/// Backward.unsent
Pass unsent(Nat id, Pass pass);

/// Backward.skips
bool skips(Nat id, const Node& node);

/// Backward.vjp_matmul_nt_right
Pass vjp_matmul_nt_right(Nat b, const shape::Shape& right, const Saved& saved,
                         const core::Tensor& g);

/// Backward.vjp
Pass vjp(const Node& node, const Saved& saved, const core::Tensor& g);

}  // namespace tensorlaws::oracle::backward
