// The laws of what each kind of node sends to its operands.
#include <algorithm>

#include "autograd/reduce_laws.h"
#include "laws/tapes.h"
#include "tensor/dot_fold.h"

namespace tensorlaws::oracle::backward {
namespace {

using core::Tensor;
using elementwise::Kind;

/// One contribution as a law states it. Only a copied NaN must keep its bits.
struct Promise {
  Nat target;
  Tensor words;
  bool copied = false;
};

/// SoleContract, PairContract and their forms for matrices.
bool sends(const Pass& pass, const List<Promise>& promises) {
  const auto keeps = [](const Contribution& sent, const Promise& promise) {
    return sent.target == promise.target && sent.shape == promise.words.shape &&
           (promise.copied ? same_words(sent.gradient, promise.words)
                           : same_sums(sent.gradient, promise.words));
  };
  return pass && std::ranges::equal(*pass, promises, keeps);
}

/// The laws' `reduced`. That `operand` broadcasts to the words' shape is a hypothesis.
Promise summed_to(const shape::Shape& operand, Promise whole) {
  if (whole.words.shape == operand) return whole;
  const Result<shape::BroadcastPlan> plan = shape::broadcast_checked(operand, whole.words.shape);
  given(plan && plan->output == whole.words.shape);
  const List<F32> values = words_of(whole.words);
  List<F32> sums;
  for (U32 index = 0; index < operand.elements; ++index) {
    sums.push_back(reduce_laws::fiber(*plan, values, index, values.size()).value());
  }
  return {whole.target, core::from_values(operand, sums).value()};
}

Tensor stretched(const Tensor& g, const shape::Shape& input) {
  return cells({Kind::KeepLeft}, g, core::new_(input, 0.0F).value());
}

/// Two operands within one shape.
struct Pointwise {
  Tensor of(const shape::Shape& shape) const { return draw_tensor(choices, shape.dimensions); }

  /// For the nodes that do not read it.
  Saved any_saved() const { return choices.one_in(2) ? Saved({of({}), of({})}) : std::nullopt; }

  Choices& choices;
  shape::Shape whole = draw_shape(choices, 0, 3);
  TwoOperands node{choices.below(3), choices.below(3), draw_within(choices, whole),
                   draw_within(choices, whole)};
};

/// A matrix that is read by row and column, or with the two swapped.
struct Read {
  U32 extent(bool second) const { return matrix.shape.dimensions[second != swapped ? 1 : 0]; }

  F32 at(U32 row, U32 column) const {
    if (swapped) std::swap(row, column);
    return core::checked_observe(matrix, row * matrix.shape.dimensions[1] + column).value();
  }

  const Tensor& matrix;
  bool swapped = false;
};

Read transposed(const Tensor& matrix) { return {matrix, true}; }

Tensor dots(const Read& left, const Read& right) {
  const U32 rows = left.extent(false);
  const U32 columns = right.extent(true);
  List<F32> words;
  for (U32 cell = 0; cell < rows * columns; ++cell) {
    List<dot_fold::Factors> factors;
    for (U32 k = 0; k < left.extent(true); ++k) {
      factors.push_back({left.at(cell / columns, k), right.at(k, cell % columns)});
    }
    words.push_back(dot_fold::dot_fold(factors, 0.0F));
  }
  return core::construct({rows, columns}, words).value();
}

/// The operands of x @ y, or of x @ y transposed, and a gradient for it.
struct Multiplied {
  Choices& choices;
  bool nt;
  List<U32> dims = draw_dims(choices, 3, 3);
  Tensor x = draw_tensor(choices, {dims[0], dims[1]});
  Tensor y = draw_tensor(choices, {dims[nt ? 2 : 1], dims[nt ? 1 : 2]});
  Tensor g = draw_tensor(choices, {dims[0], dims[2]});
  TwoOperands node{choices.below(3), choices.below(3), x.shape, y.shape};
};

/// A recorded node, frozen once more: mostly at one of its operands.
struct Refrozen {
  Nat draw_id() const { return choices.pick(cons(choices.below(4), targets(entry.node))); }

  Choices& choices;
  Entry entry = draw_tape(choices).entries.back();
  Nat id = draw_id();
  Tensor g = draw_mostly(choices, entry.shape);
  Pass pass = vjp(Frozen{id, std::make_shared<const Node>(entry.node)}, entry.saved, g);
};

LAW(tensor_vjp_leaf) {
  const Pointwise p{choices};
  const Saved saved = p.any_saved();
  ENSURE(sends(vjp(Leaf{}, saved, p.of(p.whole)), {}));
}

LAW(tensor_vjp_constant) {
  const Pointwise p{choices};
  const Saved saved = p.any_saved();
  ENSURE(sends(vjp(Constant{}, saved, p.of(p.whole)), {}));
}

LAW(tensor_vjp_frozen_unsent) {
  const Refrozen f{choices};
  given(!skips(f.id, f.entry.node));
  const Pass all = vjp(f.entry.node, f.entry.saved, f.g);
  if (!all) {
    ENSURE(fails_with(f.pass, all.error()));
    return;
  }
  ENSURE(f.pass.has_value());
  List<Contribution> others;
  for (const Contribution& sent : *all) {
    if (sent.target != f.id) others.push_back(sent);
  }
  ENSURE(std::ranges::equal(*f.pass, others, [](const Contribution& a, const Contribution& b) {
    return a.target == b.target && a.shape == b.shape && same_words(a.gradient, b.gradient);
  }));
}

LAW(tensor_vjp_frozen_spares) {
  const Refrozen f{choices};
  given(f.pass.has_value());
  ENSURE(std::ranges::count(*f.pass, f.id, &Contribution::target) == 0);
}

LAW(tensor_sum_vjp_pointwise) {
  const Pointwise p{choices};
  const Tensor g = p.of(p.node.left);
  ENSURE(sends(vjp(Sum{{p.node.a, p.whole}}, p.any_saved(), g),
               {{p.node.a, stretched(g, p.whole), true}}));
}

LAW(tensor_sum_dims_vjp_pointwise) {
  const Pointwise p{choices};
  const Tensor kept = p.of(p.node.left);
  const Tensor g =
      core::construct(draw_regrouped(choices, kept.shape.dimensions), words_of(kept)).value();
  ENSURE(sends(vjp(SumDims{{p.node.a, p.whole}, kept.shape}, p.any_saved(), g),
               {{p.node.a, stretched(kept, p.whole), true}}));
}

LAW(tensor_add_vjp_values) {
  const Pointwise p{choices};
  const auto& [a, b, left, right] = p.node;
  const Tensor g = p.of(p.whole);
  ENSURE(sends(vjp(Add{p.node}, p.any_saved(), g),
               {summed_to(left, {a, g, true}), summed_to(right, {b, g, true})}));
}

LAW(tensor_sub_vjp_values) {
  const Pointwise p{choices};
  const auto& [a, b, left, right] = p.node;
  const Tensor g = p.of(p.whole);
  const Tensor negated = cells({Kind::NegateLeft}, g, core::new_({}, 0.0F).value());
  ENSURE(sends(vjp(Sub{p.node}, p.any_saved(), g),
               {summed_to(left, {a, g, true}), summed_to(right, {b, negated, true})}));
}

LAW(tensor_mul_vjp_values) {
  const Pointwise p{choices};
  const auto& [a, b, left, right] = p.node;
  const Tensor x = p.of(left);
  const Tensor y = p.of(right);
  const Tensor g = p.of(draw_within(choices, p.whole));
  ENSURE(sends(vjp(Mul{p.node}, Operands{x, y}, g),
               {summed_to(left, {a, cells({Kind::Mul}, g, y)}),
                summed_to(right, {b, cells({Kind::Mul}, g, x)})}));
}

LAW(tensor_matmul_vjp_values) {
  const Multiplied m{choices, false};
  ENSURE(
      sends(vjp(Matmul{m.node}, Operands{m.x, m.y}, m.g),
            {{m.node.a, dots({m.g}, transposed(m.y))}, {m.node.b, dots(transposed(m.x), {m.g})}}));
}

LAW(tensor_matmul_nt_vjp_values) {
  const Multiplied m{choices, true};
  ENSURE(sends(vjp(MatmulNT{m.node}, Operands{m.x, m.y}, m.g),
               {{m.node.a, dots({m.g}, {m.y})}, {m.node.b, dots(transposed(m.g), {m.x})}}));
}

LAW(tensor_matmul_nt_frozen_vjp_values) {
  const Multiplied m{choices, true};
  given(m.node.a != m.node.b);
  const Frozen frozen{m.node.a, std::make_shared<const Node>(MatmulNT{m.node})};
  ENSURE(sends(vjp(frozen, Operands{m.x, m.y}, m.g), {{m.node.b, dots(transposed(m.g), {m.x})}}));
}

LAW(tensor_relu_vjp_values) {
  const Pointwise p{choices};
  const Tensor x = p.of(p.node.left);
  const Tensor g = p.of(p.node.right);
  ENSURE(sends(vjp(Relu{{p.node.a, x.shape}}, Operands{x, p.of({})}, g),
               {summed_to(x.shape, {p.node.a, cells({Kind::ReluBackward}, x, g), true})}));
}

LAW(tensor_mse_vjp_values) {
  const Pointwise p{choices};
  const auto& [a, b, left, right] = p.node;
  const shape::Shape diff = draw_within(choices, p.whole);
  const Tensor e = p.of(diff);
  const Tensor d = p.of(diff);
  const Tensor g = p.of(draw_within(choices, p.whole));
  const elementwise::Operation scaled{.kind = Kind::MseGrad,
                                      .scale = 2.0F / static_cast<F32>(diff.elements)};
  ENSURE(sends(
      vjp(MseLoss{p.node}, Operands{e, d}, g),
      {summed_to(left, {a, cells(scaled, g, d)}), summed_to(right, {b, cells(scaled, g, e)})}));
}

LAW(tensor_cross_entropy_vjp_values) {
  const Pointwise p{choices,
                    choices.one_in(4) ? draw_shape(choices, 0, 3) : draw_shape(choices, 2, 2)};
  const Tensor lp = p.of(p.node.left);
  const List<U32>& dims = lp.shape.dimensions;
  List<F32> marks = draw_words(choices, lp.shape.elements);
  for (F32& mark : marks) mark = choices.pick({0.0F, 1.0F, mark});
  const Tensor hot = draw_holding(choices, lp.shape, marks);
  // Only at a zero gradient does one class differ from several.
  const Tensor g = choices.one_in(4) ? core::new_({}, 0.0F).value() : p.of(p.node.right);
  const F32 rows = dims.empty() ? 0.0F : static_cast<F32>(dims[0]);
  const Tensor first = cells({.kind = Kind::OneHotGrad, .count = rows}, g, hot);
  const Tensor second =
      cells({.kind = Kind::SoftmaxGrad, .count = rows, .single = dims.size() == 2 && dims[1] == 1},
            g, lp);
  ENSURE(sends(vjp(CrossEntropy{{p.node.a, lp.shape}}, Operands{lp, hot}, g),
               {summed_to(lp.shape, {p.node.a, first}), summed_to(lp.shape, {p.node.a, second})}));
}

}  // namespace
}  // namespace tensorlaws::oracle::backward
