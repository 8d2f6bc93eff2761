// autograd/tensor_backward.bend, first part: the tape, and how to read it. The other parts are
// record.h, vjp.h and sweep.h.
//
// Bend lists the entries newest first, and finds an id by counting down from their number. Here an
// id is the position in a list that has the oldest first. A tape is changed in place, where Bend
// hands back the next one.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "autograd/gradient.h"
#include "tensor/gather.h"
#include "tensor/slice.h"

namespace tensorlaws::oracle::backward {

/// The fields of a node with one operand.
struct OneOperand {
  Nat a;
  shape::Shape input;
};

/// The fields of a node with two.
struct TwoOperands {
  Nat a;
  Nat b;
  shape::Shape left;
  shape::Shape right;
};

// The constructors of Backward.Node.
struct Leaf {};
struct Add : TwoOperands {};
struct Sub : TwoOperands {};
struct Mul : TwoOperands {};
struct Sum : OneOperand {};
struct SumDims : OneOperand {
  shape::Shape kept;
};
struct Matmul : TwoOperands {};
struct MatmulNT : TwoOperands {};
struct Relu : OneOperand {};
struct MseLoss : TwoOperands {};
struct CrossEntropy : OneOperand {};
struct BatchedMatmul : TwoOperands {};
struct Slice : OneOperand {
  shape::Shape kept;
  slice::Plan plan;
};
struct Gathered : OneOperand {
  gather::Plan plan;
  List<U32> entries;
};
struct Constant {};
struct Frozen;

/// Backward.Node
using Node = std::variant<Leaf, Add, Sub, Mul, Sum, SumDims, Matmul, MatmulNT, Relu, MseLoss,
                          CrossEntropy, BatchedMatmul, Slice, Gathered, Constant, Frozen>;

struct Frozen {
  Nat id;
  std::shared_ptr<const Node> node;
};

struct Operands {
  core::Tensor left;
  core::Tensor right;
};

/// Backward.Saved: nothing for `Unsaved`.
using Saved = std::optional<Operands>;

/// Backward.Entry
struct Entry {
  Node node;
  shape::Shape shape;
  core::Tensor value;
  Saved saved;
  gradient::Slot grad;
};

/// Backward.Tape
struct Tape {
  List<Entry> entries;
};

/// Backward.operand_ids
List<Nat> operand_ids(const Node& node);

/// Backward.value
Result<core::Tensor> value(const Tape& tape, Nat id);

/// Backward.grad
Result<gradient::Slot> grad(const Tape& tape, Nat id);

/// Backward.zero_grad
void zero_grad(Tape& tape);

}  // namespace tensorlaws::oracle::backward
