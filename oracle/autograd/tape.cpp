#include "autograd/tape.h"

namespace tensorlaws::oracle::backward {
namespace {

struct OperandIds {
  List<Nat> operator()(const Leaf& /*node*/) const { return {}; }
  List<Nat> operator()(const Constant& /*node*/) const { return {}; }
  List<Nat> operator()(const OneOperand& node) const { return {node.a}; }
  List<Nat> operator()(const TwoOperands& node) const { return {node.a, node.b}; }
  List<Nat> operator()(const Frozen& frozen) const { return operand_ids(*frozen.node); }
};

}  // namespace

List<Nat> operand_ids(const Node& node) { return std::visit(OperandIds(), node); }

Result<core::Tensor> value(const Tape& tape, Nat id) {
  if (id >= tape.entries.size()) return Fail(Error::UnknownNode);
  return tape.entries[id].value;
}

Result<gradient::Slot> grad(const Tape& tape, Nat id) {
  if (id >= tape.entries.size()) return Fail(Error::UnknownNode);
  return tape.entries[id].grad;
}

void zero_grad(Tape& tape) {
  for (Entry& entry : tape.entries) gradient::reset(entry.grad);
}

}  // namespace tensorlaws::oracle::backward
