// autograd/tensor_backward.bend: the operations that add entries to the tape. Each gives the new
// entry's id. After a refusal the tape is as it was.
#pragma once

#include <cstdint>

#include "autograd/tape.h"
#include "tensor/signed.h"

namespace tensorlaws::oracle::backward {

/// Backward.Binary. Bend's `add`, `sub`, `mul`, `matmul`, `matmul_nt`, `mse_loss` and
/// `batched_matmul` are `binary` with these, in this order.
enum class Binary : std::uint8_t {
  Plus,
  Minus,
  Times,
  Product,
  ProductNT,
  SquaredError,
  BatchedProduct,
};

// The constructors of Backward.Slicing, for Bend's `slice`, `narrow` and `select`.
struct Sliced {
  signed_::Position dim;
  signed_::Position start;
  signed_::Position stop;
  U32 step;
};
struct Narrowed {
  signed_::Position dim;
  signed_::Position start;
  U32 length;
};
struct Selected {
  signed_::Position dim;
  signed_::Position index;
};
using Slicing = std::variant<Sliced, Narrowed, Selected>;

/// Backward.leaf
Nat leaf(Tape& tape, core::Tensor value);

/// Backward.constant
Nat constant(Tape& tape, core::Tensor value);

/// Backward.push
Nat push(Node node, core::Tensor value, Saved saved, Tape& tape);

/// Backward.binary
Result<Nat> binary(Tape& tape, Binary kind, Nat a, Nat b);

/// Backward.linear
Result<Nat> linear(Tape& tape, Nat x, Nat w, Nat bias);

/// Backward.sum
Result<Nat> sum(Tape& tape, Nat a);

/// Backward.sum_dims
Result<Nat> sum_dims(Tape& tape, Nat a, ListView<signed_::Position> axes, bool keepdim);

/// Backward.sliced
Result<Nat> sliced(Tape& tape, Nat a, const Slicing& slicing);

/// Backward.index_select
Result<Nat> index_select(Tape& tape, Nat a, signed_::Position dim, const List<U32>& entries);

/// Backward.gather
Result<Nat> gather(Tape& tape, Nat a, signed_::Position dim, const gather::Index& index);

/// Backward.relu
Result<Nat> relu(Tape& tape, Nat a);

/// Backward.cross_entropy
Result<Nat> cross_entropy(Tape& tape, Nat a, ListView<U32> targets);

}  // namespace tensorlaws::oracle::backward
