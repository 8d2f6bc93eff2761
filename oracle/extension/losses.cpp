#include "extension/losses.h"

#include <stdexcept>

#include "autograd/loss.h"
#include "base/f32.h"
#include "tensor/elementwise.h"

namespace tensorlaws::oracle::losses {
namespace {

using elementwise::Kind;

F32 word_at(const Reader<F32>& reader, Nat position) {
  const std::optional<F32> word = reader.at(position);
  if (!word) throw std::logic_error("a loss read outside its input");
  return *word;
}

/// Loss.count_f32, except that it does not wrap at 2^32.
F32 as_word(Nat count) { return static_cast<F32>(count); }

F32 difference(const Differences& differences, Nat position) {
  const auto [input, target] = differences.operands(position);
  return f32::sub(input, target);
}

F32 log_probability(F32 logit, const Normalizer& of_row) {
  return f32::sub(f32::sub(logit, of_row.maximum), of_row.logarithm);
}

}  // namespace

std::pair<F32, F32> Differences::operands(Nat position) const {
  // The walk is slow, and most losses broadcast nothing.
  const Nat count = plan.output.elements;
  return {word_at(input,
                  plan.left.elements == count ? position : elementwise::left_walk(map, position)),
          word_at(target, plan.right.elements == count ? position
                                                       : elementwise::right_walk(map, position))};
}

F32 mse_loss(const Differences& differences) {
  const Nat count = differences.plan.output.elements;
  F32 total = 0.0F;
  for (Nat position = 0; position < count; ++position) {
    const F32 d = difference(differences, position);
    total = f32::add(total, f32::mul(d, d));
  }
  return f32::div(total, as_word(count));
}

F32 mse_contribution(const Differences& differences, F32 g, Nat position) {
  const F32 scale = f32::div(2.0F, as_word(differences.plan.output.elements));
  return elementwise::scalar({.kind = Kind::MseGrad, .scale = scale}, g,
                             difference(differences, position));
}

F32 Logits::at(Nat row, Nat column) const { return word_at(words, row * columns + column); }

Normalizer normalizer(const Logits& logits, Nat row) {
  F32 maximum = logits.at(row, 0);
  for (Nat column = 1; column < logits.columns; ++column) {
    maximum = loss::max_step(maximum, logits.at(row, column));
  }
  // No exponential is -0.0, so the sum of a single one is its copy.
  F32 sum = 0.0F;
  for (Nat column = 0; column < logits.columns; ++column) {
    sum = f32::add(sum, f32::exp(f32::sub(logits.at(row, column), maximum)));
  }
  return {maximum, f32::log(sum)};
}

F32 cross_entropy(const Logits& logits) {
  // The other columns add +0.0, which changes no sum that began at +0.0.
  F32 total = 0.0F;
  for (Nat row = 0; row < logits.targets.size(); ++row) {
    const F32 picked = logits.at(row, logits.targets[row]);
    total = f32::add(total, f32::neg(log_probability(picked, normalizer(logits, row))));
  }
  return f32::div(total, as_word(logits.targets.size()));
}

F32 cross_entropy_gradient(const Logits& logits, const Normalizer& of_row, F32 g, Nat row,
                           Nat column) {
  const F32 count = as_word(logits.targets.size());
  const F32 first = elementwise::scalar({.kind = Kind::OneHotGrad, .count = count}, g,
                                        column == logits.targets[row] ? 1.0F : 0.0F);
  const F32 second = elementwise::scalar(
      {.kind = Kind::SoftmaxGrad, .count = count, .single = logits.columns == 1}, g,
      log_probability(logits.at(row, column), of_row));
  return f32::add(first, second);
}

}  // namespace tensorlaws::oracle::losses
