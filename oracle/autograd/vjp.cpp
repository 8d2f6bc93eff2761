#include "autograd/vjp.h"

#include <utility>

#include "autograd/broadcast.h"
#include "autograd/loss.h"
#include "autograd/sum_to_size.h"
#include "tensor/batched.h"
#include "tensor/elementwise.h"
#include "tensor/transforms.h"

namespace tensorlaws::oracle::backward {
namespace {

using core::Tensor;
using elementwise::Kind;

/// What a rule answers if its node saved nothing, which no recording brings about.
constexpr Fail kUnsaved(Error::StorageLengthMismatch);

/// Backward.both
Pass both(Result<Contribution> first, Result<Contribution> second) {
  if (!first) return Fail(first.error());
  if (!second) return Fail(second.error());
  return List<Contribution>{*std::move(first), *std::move(second)};
}

/// Backward.alone
Pass alone(Result<Contribution> only) {
  if (!only) return Fail(only.error());
  return List<Contribution>{*std::move(only)};
}

/// Backward.delivered_as, and `multiplied`, `expanded`, `scatter_sent` and `gather_sent`, which
/// differ from it in the types of their errors.
Result<Contribution> delivered_as(Nat target, const shape::Shape& shape, Result<Tensor> result) {
  if (!result) return Fail(result.error());
  return Contribution{target, shape, *std::move(result)};
}

/// Backward.reduced, `product_reduced` and `batched_reduced`.
Result<Contribution> reduced(Nat target, const shape::Shape& shape, Result<Tensor> g) {
  if (!g) return Fail(g.error());
  return delivered_as(target, shape, sum_to_size::sum_to_size(*std::move(g), shape));
}

/// The first step of Backward.unsqueezed and `slice_unsqueezed`.
Result<Tensor> unsqueezed(const shape::Shape& kept, const Tensor& g) {
  if (g.shape.elements != kept.elements) return Fail(Error::ElementCountMismatch);
  return Tensor{kept, g.storage};
}

Pass vjp_add(const Add& node, const Tensor& g) {
  return both(reduced(node.a, node.left, g), reduced(node.b, node.right, g));
}

Pass vjp_sub(const Sub& node, const Tensor& g) {
  return both(reduced(node.a, node.left, g),
              reduced(node.b, node.right, elementwise::with_scalar({Kind::NegateLeft}, g, 0.0F)));
}

Pass vjp_mul(const Mul& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [x, y] = *saved;
  return both(reduced(node.a, node.left, elementwise::binary({Kind::Mul}, g, y)),
              reduced(node.b, node.right, elementwise::binary({Kind::Mul}, g, x)));
}

Pass vjp_sum(const OneOperand& node, const Tensor& g) {
  return alone(delivered_as(node.a, node.input, broadcast::broadcast_to(g, node.input)));
}

Pass vjp_sum_dims(const SumDims& node, const Tensor& g) {
  const Result<Tensor> with_axes = unsqueezed(node.kept, g);
  if (!with_axes) return Fail(with_axes.error());
  return vjp_sum(node, *with_axes);
}

Result<Contribution> left_product(const Matmul& node, const Tensor& g, const Tensor& y) {
  const Result<Tensor> flipped = transforms::transpose_copy(y, 0, 1);
  if (!flipped) return Fail(flipped.error());
  return delivered_as(node.a, node.left, matrix::matmul(g, *flipped));
}

Result<Contribution> right_product(const Matmul& node, const Tensor& g, const Tensor& x) {
  const Result<Tensor> flipped = transforms::transpose_copy(x, 0, 1);
  if (!flipped) return Fail(flipped.error());
  return delivered_as(node.b, node.right, matrix::matmul(*flipped, g));
}

Pass vjp_matmul(const Matmul& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [x, y] = *saved;
  return both(left_product(node, g, y), right_product(node, g, x));
}

Pass vjp_matmul_nt(const MatmulNT& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [x, y] = *saved;
  return both(delivered_as(node.a, node.left, matrix::matmul(g, y)),
              delivered_as(node.b, node.right, matrix::matmul_tn(g, x)));
}

Pass vjp_relu(const Relu& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  return alone(
      reduced(node.a, node.input, elementwise::binary({Kind::ReluBackward}, saved->left, g)));
}

Pass vjp_mse(const MseLoss& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [e, d] = *saved;
  const elementwise::Operation scaled{.kind = Kind::MseGrad, .scale = loss::mse_scale(d.shape)};
  return both(reduced(node.a, node.left, elementwise::binary(scaled, g, d)),
              reduced(node.b, node.right, elementwise::binary(scaled, g, e)));
}

Pass vjp_cross_entropy(const CrossEntropy& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [lp, onehot] = *saved;
  const F32 count = loss::count_f32(loss::rows(node.input));
  const elementwise::Operation at_targets{.kind = Kind::OneHotGrad, .count = count};
  const elementwise::Operation everywhere{
      .kind = Kind::SoftmaxGrad, .count = count, .single = loss::one_class(node.input)};
  return both(reduced(node.a, node.input, elementwise::binary(at_targets, g, onehot)),
              reduced(node.a, node.input, elementwise::binary(everywhere, g, lp)));
}

Pass vjp_batched(const BatchedMatmul& node, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  const auto& [x, y] = *saved;
  const Result<batched::Plan> plan = batched::plan(node.left, node.right);
  if (!plan) return Fail(plan.error());
  return both(reduced(node.a, node.left, batched::left_gradient(*plan, g, y)),
              reduced(node.b, node.right, batched::right_gradient(*plan, x, g)));
}

Pass vjp_slice(const Slice& node, const Tensor& g) {
  const Result<Tensor> with_axis = unsqueezed(node.kept, g);
  if (!with_axis) return Fail(with_axis.error());
  return alone(delivered_as(node.a, node.input, slice::scatter(*with_axis, node.input, node.plan)));
}

Pass vjp_gather(const Gathered& node, const Tensor& g) {
  return alone(
      delivered_as(node.a, node.input, gather::scatter(g, node.input, node.plan, node.entries)));
}

/// The cases of Backward.vjp.
struct Rule {
  const Saved& saved;
  const Tensor& g;

  Pass operator()(const Leaf& /*node*/) const { return {}; }
  Pass operator()(const Add& node) const { return vjp_add(node, g); }
  Pass operator()(const Sub& node) const { return vjp_sub(node, g); }
  Pass operator()(const Mul& node) const { return vjp_mul(node, saved, g); }
  Pass operator()(const Sum& node) const { return vjp_sum(node, g); }
  Pass operator()(const SumDims& node) const { return vjp_sum_dims(node, g); }
  Pass operator()(const Matmul& node) const { return vjp_matmul(node, saved, g); }
  Pass operator()(const MatmulNT& node) const { return vjp_matmul_nt(node, saved, g); }
  Pass operator()(const Relu& node) const { return vjp_relu(node, saved, g); }
  Pass operator()(const MseLoss& node) const { return vjp_mse(node, saved, g); }
  Pass operator()(const CrossEntropy& node) const { return vjp_cross_entropy(node, saved, g); }
  Pass operator()(const BatchedMatmul& node) const { return vjp_batched(node, saved, g); }
  Pass operator()(const Slice& node) const { return vjp_slice(node, g); }
  Pass operator()(const Gathered& node) const { return vjp_gather(node, g); }
  Pass operator()(const Constant& /*node*/) const { return {}; }

  Pass operator()(const Frozen& frozen) const {
    if (!skips(frozen.id, *frozen.node)) return unsent(frozen.id, vjp(*frozen.node, saved, g));
    const auto& product = std::get<MatmulNT>(*frozen.node);
    return vjp_matmul_nt_right(product.b, product.right, saved, g);
  }
};

}  // namespace

Pass unsent(Nat id, Pass pass) {
  if (pass) std::erase_if(*pass, [&](const Contribution& one) { return one.target == id; });
  return pass;
}

bool skips(Nat id, const Node& node) {
  const auto* product = std::get_if<MatmulNT>(&node);
  return product != nullptr && id == product->a && id != product->b;
}

Pass vjp_matmul_nt_right(Nat b, const shape::Shape& right, const Saved& saved, const Tensor& g) {
  if (!saved) return kUnsaved;
  return alone(delivered_as(b, right, matrix::matmul_tn(g, saved->left)));
}

Pass vjp(const Node& node, const Saved& saved, const Tensor& g) {
  return std::visit(Rule{saved, g}, node);
}

}  // namespace tensorlaws::oracle::backward
