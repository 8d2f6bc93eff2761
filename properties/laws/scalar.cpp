// The laws of one elementwise cell.
#include <array>
#include <cmath>
#include <set>

#include "base/f32.h"
#include "engine/tensor/float_bits.h"
#include "laws/draws.h"

namespace tensorlaws::oracle::elementwise {
namespace {

using f32::same_result;

/// Two words that are often equal, and a second that is often 1.
struct Operands {
  explicit Operands(Choices& choices)
      : x(draw_value(choices)),
        y(choices.pick({draw_value(choices), draw_value(choices), x, -x, 1.0F})),
        constant(draw_value(choices)) {}

  F32 x;
  F32 y;
  F32 constant;
};

/// The edges in upstream's order: each magnitude, then its negation.
F32 edge(std::size_t at) {
  static constexpr std::array<U32, 10> kMagnitudes{0,          1,          0x007FFFFF, 0x00800000,
                                                   0x3F800000, 0x7F7FFFFF, 0x7F800000, 0x7F800001,
                                                   0x7FC00000, 0x7FFFFFFF};
  return float_of(kMagnitudes.at(at / 2) | (at % 2 == 1 ? kSignBit : 0));
}
constexpr std::size_t kEdges = 20;

bool is_negative_edge(std::size_t at) {
  return std::set<std::size_t>{3, 5, 7, 9, 11, 13}.contains(at);
}
bool is_zero_edge(std::size_t at) { return at < 2; }

LAW(scalar_add) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::Add}, x, y), x + y));
}

LAW(scalar_sub) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::Sub}, x, y), x - y));
}

LAW(scalar_mul) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::Mul}, x, y), x * y));
}

LAW(scalar_divide) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::Divide}, x, y), x / y));
}

LAW(scalar_exp_left) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::ExpLeft}, x, y), static_cast<F32>(std::exp(double{x}))));
}

LAW(scalar_log_left) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::LogLeft}, x, y), static_cast<F32>(std::log(double{x}))));
}

LAW(scalar_matches_same) {
  const F32 x = draw_value(choices);
  ENSURE(same(scalar({Kind::Matches}, x, x), 1.0F));
}

LAW(scalar_matches_other) {
  const auto [x, y, unused] = Operands(choices);
  given(bits_of(x) != bits_of(y));
  ENSURE(same(scalar({Kind::Matches}, x, y), 0.0F));
}

LAW(scalar_pick_negated_target) {
  const F32 x = draw_value(choices);
  ENSURE(same_result(scalar({Kind::PickNegated}, x, 1), -x));
}

LAW(scalar_pick_negated_other) {
  const auto [x, y, unused] = Operands(choices);
  given(y != 1);
  ENSURE(same(scalar({Kind::PickNegated}, x, y), 0.0F));
}

LAW(scalar_mse_grad) {
  const auto [x, y, scale] = Operands(choices);
  ENSURE(same_result(scalar({.kind = Kind::MseGrad, .scale = scale}, x, y), (scale * y) * x));
}

LAW(scalar_one_hot_grad_target) {
  const auto [x, y, count] = Operands(choices);
  ENSURE(same_result(scalar({.kind = Kind::OneHotGrad, .count = count}, x, 1), -(x / count)));
}

LAW(scalar_one_hot_grad_other) {
  const auto [x, y, count] = Operands(choices);
  given(y != 1);
  ENSURE(same(scalar({.kind = Kind::OneHotGrad, .count = count}, x, y), 0.0F));
}

LAW(scalar_softmax_grad_one_class) {
  const auto [x, y, count] = Operands(choices);
  ENSURE(same_result(scalar({.kind = Kind::SoftmaxGrad, .count = count, .single = true}, x, y),
                     -(f32::exp(y) * -(x / count))));
}

LAW(scalar_softmax_grad_classes) {
  const auto [x, y, count] = Operands(choices);
  ENSURE(same_result(scalar({.kind = Kind::SoftmaxGrad, .count = count, .single = false}, x, y),
                     -(f32::exp(y) * (-(x / count) + 0.0F))));
}

LAW(negate_left_scalar) {
  const auto [x, y, unused] = Operands(choices);
  ENSURE(same_result(scalar({Kind::NegateLeft}, x, y), float_of(bits_of(x) ^ kSignBit)));
}

LAW(sgd_descend_scalar) {
  const auto [x, y, lr] = Operands(choices);
  ENSURE(same_result(scalar({.kind = Kind::Descend, .lr = lr}, x, y), x - (lr * y)));
}

// Upstream states these two as ranges of bits. A float comparison is the same claim.
LAW(below_zero_words) {
  const F32 x = draw_value(choices);
  ENSURE(below_zero(x) == (x < 0));
}

LAW(at_most_zero_words) {
  const F32 x = draw_value(choices);
  ENSURE(at_most_zero(x) == (x <= 0));
}

LAW(below_zero_edges) {
  for (std::size_t at = 0; at < kEdges; ++at) ENSURE(below_zero(edge(at)) == is_negative_edge(at));
}

LAW(at_most_zero_edges) {
  for (std::size_t at = 0; at < kEdges; ++at) {
    ENSURE(at_most_zero(edge(at)) == (is_negative_edge(at) || is_zero_edge(at)));
  }
}

LAW(scalar_relu_left_below) {
  const auto [x, y, unused] = Operands(choices);
  given(below_zero(x));
  ENSURE(same(scalar({Kind::ReluLeft}, x, y), 0.0F));
}

LAW(scalar_relu_left_kept) {
  const auto [x, y, unused] = Operands(choices);
  given(!below_zero(x));
  ENSURE(same(scalar({Kind::ReluLeft}, x, y), x));
}

LAW(scalar_relu_backward_zeroed) {
  const auto [x, y, unused] = Operands(choices);
  given(at_most_zero(x));
  ENSURE(same(scalar({Kind::ReluBackward}, x, y), 0.0F));
}

LAW(scalar_relu_backward_passed) {
  const auto [x, y, unused] = Operands(choices);
  given(!at_most_zero(x));
  ENSURE(same(scalar({Kind::ReluBackward}, x, y), y));
}

LAW(relu_edges) {
  for (std::size_t at = 0; at < kEdges; ++at) {
    ENSURE(same(scalar({Kind::ReluLeft}, edge(at), 0), is_negative_edge(at) ? 0.0F : edge(at)));
  }
}

LAW(relu_backward_edges) {
  for (std::size_t at = 0; at < kEdges; ++at) {
    ENSURE(same(scalar({Kind::ReluBackward}, edge(at), 2.5F),
                is_negative_edge(at) || is_zero_edge(at) ? 0.0F : 2.5F));
  }
}

}  // namespace
}  // namespace tensorlaws::oracle::elementwise
