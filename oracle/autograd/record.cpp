#include "autograd/record.h"

#include <algorithm>
#include <utility>

#include "autograd/loss.h"
#include "autograd/sum_dims.h"
#include "tensor/batched.h"
#include "tensor/elementwise.h"
#include "tensor/reduction.h"

namespace tensorlaws::oracle::backward {
namespace {

using core::Tensor;
using elementwise::Kind;

/// Backward.pushed
Nat pushed(Node node, Tensor value, Saved saved, Tape& tape) {
  shape::Shape shape = value.shape;
  tape.entries.push_back(
      {std::move(node), std::move(shape), std::move(value), std::move(saved), std::nullopt});
  return tape.entries.size() - 1;
}

/// Backward.constant_at
bool constant_at(const Tape& tape, Nat id) {
  return id < tape.entries.size() && std::holds_alternative<Constant>(tape.entries[id].node);
}

/// Backward.freeze
Node freeze(ListView<Nat> ids, const Tape& tape, Node node) {
  if (ids.empty()) return node;
  Node inner = freeze(ids.subspan(1), tape, std::move(node));
  if (!constant_at(tape, ids.front())) return inner;
  return Frozen{ids.front(), std::make_shared<const Node>(std::move(inner))};
}

/// Backward.recorded, and its copies for the other modules' errors.
Result<Nat> recorded(Node node, Saved saved, Tape& tape, Result<Tensor> output) {
  if (!output) return Fail(output.error());
  return push(std::move(node), *std::move(output), std::move(saved), tape);
}

/// Backward.loss_recorded
Result<Nat> loss_recorded(Node node, Tape& tape, Result<loss::Recorded> result) {
  if (!result) return Fail(result.error());
  auto& [loss, left, right] = *result;
  return push(std::move(node), std::move(loss), Operands{std::move(left), std::move(right)}, tape);
}

/// Backward.operated
Result<Nat> operated(Binary kind, const TwoOperands& of, Tape& tape, const Tensor& left,
                     const Tensor& right) {
  const auto dropped = [&](Node node, Result<Tensor> output) {
    return recorded(std::move(node), std::nullopt, tape, std::move(output));
  };
  const auto kept = [&](Node node, Result<Tensor> output) {
    return recorded(std::move(node), Operands{left, right}, tape, std::move(output));
  };
  switch (kind) {
    case Binary::Plus: return dropped(Add{of}, elementwise::binary({Kind::Add}, left, right));
    case Binary::Minus: return dropped(Sub{of}, elementwise::binary({Kind::Sub}, left, right));
    case Binary::Times: return kept(Mul{of}, elementwise::binary({Kind::Mul}, left, right));
    case Binary::Product: return kept(Matmul{of}, matrix::matmul(left, right));
    case Binary::ProductNT: return kept(MatmulNT{of}, matrix::matmul_nt(left, right));
    case Binary::SquaredError: return loss_recorded(MseLoss{of}, tape, loss::mse_loss(left, right));
    case Binary::BatchedProduct:
      if (shape::rank(of.left) == 2 && shape::rank(of.right) == 2) {
        return kept(Matmul{of}, matrix::matmul(left, right));
      }
      return kept(BatchedMatmul{of}, batched::matmul(left, right));
  }
  std::unreachable();
}

/// The cases of Backward.slice_axis_plan.
struct SliceAxisPlan {
  const shape::Shape& shape;
  U32 axis;
  U32 extent = signed_::extent(shape.dimensions, axis);

  Result<slice::Planned> operator()(const Sliced& taken) const {
    return slice::plan(shape, axis, signed_::bound(extent, taken.start),
                       signed_::bound(extent, taken.stop), taken.step);
  }
  Result<slice::Planned> operator()(const Narrowed& taken) const {
    const U32 first = signed_::wrap(extent, taken.start);
    return slice::plan(shape, axis, first, first + taken.length, 1);
  }
  Result<slice::Planned> operator()(const Selected& taken) const {
    const U32 first = signed_::wrap(extent, taken.index);
    return slice::plan(shape, axis, first, first + 1, 1);
  }
};

/// Backward.slice_plan
Result<slice::Planned> slice_plan(const shape::Shape& shape, const Slicing& slicing) {
  const signed_::Position dim = std::visit([](const auto& taken) { return taken.dim; }, slicing);
  return std::visit(SliceAxisPlan{shape, signed_::wrap(shape::rank(shape), dim)}, slicing);
}

/// The cases of Backward.slice_value.
struct SliceValue {
  const Tensor& input;

  Result<Tensor> operator()(const Sliced& taken) const {
    return signed_::slice(input, taken.dim, taken.start, taken.stop, taken.step);
  }
  Result<Tensor> operator()(const Narrowed& taken) const {
    return signed_::narrow(input, taken.dim, taken.start, taken.length);
  }
  Result<Tensor> operator()(const Selected& taken) const {
    return signed_::select(input, taken.dim, taken.index);
  }
};

/// Backward.gather_planned
Result<Nat> gather_planned(const OneOperand& of, const List<U32>& entries, Tape& tape,
                           Result<Tensor> output, const Result<gather::Planned>& planned) {
  if (!planned) return Fail(planned.error());
  return recorded(Gathered{of, planned->plan, entries}, std::nullopt, tape, std::move(output));
}

}  // namespace

Nat leaf(Tape& tape, Tensor value) { return pushed(Leaf{}, std::move(value), std::nullopt, tape); }

Nat constant(Tape& tape, Tensor value) {
  return pushed(Constant{}, std::move(value), std::nullopt, tape);
}

Nat push(Node node, Tensor value, Saved saved, Tape& tape) {
  const List<Nat> ids = operand_ids(node);
  const bool all_constant = std::ranges::all_of(ids, [&](Nat id) { return constant_at(tape, id); });
  return pushed(all_constant ? Constant{} : freeze(ids, tape, std::move(node)), std::move(value),
                std::move(saved), tape);
}

Result<Nat> binary(Tape& tape, Binary kind, Nat a, Nat b) {
  const Result<Tensor> left = value(tape, a);
  if (!left) return Fail(left.error());
  const Result<Tensor> right = value(tape, b);
  if (!right) return Fail(right.error());
  return operated(kind, {a, b, left->shape, right->shape}, tape, *left, *right);
}

Result<Nat> linear(Tape& tape, Nat x, Nat w, Nat bias) {
  if (bias >= tape.entries.size()) return Fail(Error::UnknownNode);
  const Result<Nat> product = binary(tape, Binary::ProductNT, x, w);
  if (!product) return product;
  const Result<Nat> biased = binary(tape, Binary::Plus, *product, bias);
  if (!biased) tape.entries.pop_back();
  return biased;
}

Result<Nat> sum(Tape& tape, Nat a) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  return recorded(Sum{{a, input->shape}}, std::nullopt, tape, reduction::sum(*input));
}

Result<Nat> sum_dims(Tape& tape, Nat a, ListView<signed_::Position> axes, bool keepdim) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  const Result<oracle::sum_dims::Plan> plan = oracle::sum_dims::plan(
      input->shape, signed_::wrap_all(oracle::sum_dims::limit(input->shape.dimensions), axes));
  if (!plan) return Fail(plan.error());
  return recorded(SumDims{{a, input->shape}, plan->kept}, std::nullopt, tape,
                  oracle::sum_dims::sum_planned(*input, *plan, keepdim));
}

Result<Nat> sliced(Tape& tape, Nat a, const Slicing& slicing) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  // As in Backward.slice_planned, a refusal of the plan comes before one of the value.
  const Result<slice::Planned> planned = slice_plan(input->shape, slicing);
  if (!planned) return Fail(planned.error());
  return recorded(Slice{{a, input->shape}, planned->output, planned->plan}, std::nullopt, tape,
                  std::visit(SliceValue{*input}, slicing));
}

Result<Nat> index_select(Tape& tape, Nat a, signed_::Position dim, const List<U32>& entries) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  return gather_planned({a, input->shape}, entries, tape,
                        gather::index_select(*input, dim, entries),
                        gather::select_plan(input->shape, dim, entries));
}

Result<Nat> gather(Tape& tape, Nat a, signed_::Position dim, const gather::Index& index) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  return gather_planned({a, input->shape}, index.entries, tape, gather::gather(*input, dim, index),
                        gather::gather_plan(input->shape, dim, index));
}

Result<Nat> relu(Tape& tape, Nat a) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  const Result<Tensor> zero = core::new_({}, 0.0F);
  if (!zero) return Fail(zero.error());
  return recorded(Relu{{a, input->shape}}, Operands{*input, *zero}, tape,
                  elementwise::binary({Kind::ReluLeft}, *input, *zero));
}

Result<Nat> cross_entropy(Tape& tape, Nat a, ListView<U32> targets) {
  const Result<Tensor> input = value(tape, a);
  if (!input) return Fail(input.error());
  return loss_recorded(CrossEntropy{{a, input->shape}}, tape, loss::cross_entropy(*input, targets));
}

}  // namespace tensorlaws::oracle::backward
