#include "engine/spec/ops/matmul.h"

#include "engine/generate/draft.h"
#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

enum class ProductPart : std::uint8_t { Result, LeftGradient, RightGradient };

/// `batch`, followed by `rows` and `columns` if they are present.
Dims joined(Dims batch, std::optional<std::uint32_t> rows, std::optional<std::uint32_t> columns) {
  if (rows) batch.push_back(*rows);
  if (columns) batch.push_back(*columns);
  return batch;
}

/// The operand whose gradient is wanted has the shape of that gradient.
Draft product_given(ProductPart wanted, const Shapes& shapes) {
  if (wanted == ProductPart::Result) return {.shapes = shapes};
  Dims operand = shapes[0];
  const Dims& other = shapes[1];
  if (other.size() == 1) {
    operand.insert(
        operand.end() - (wanted == ProductPart::RightGradient && !operand.empty() ? 1 : 0),
        other[0]);
  } else if (!other.empty() && !operand.empty()) {
    const bool is_left = wanted == ProductPart::LeftGradient;
    operand[operand.size() - (is_left || operand.size() < other.size() ? 1 : 2)] =
        other[other.size() - (is_left ? 2 : 1)];
    if (operand.size() < other.size()) operand = {operand.back()};
  }
  return {.shapes = shapes, .arguments = {{"input_shape", operand}}};
}

Draft draft_batched(ProductPart wanted, Sizes& sizes) {
  if (sizes.has_shapes()) return product_given(wanted, sizes.given().shapes);
  Choices& choices = sizes.choices();
  // One matrix of weights for the whole batch, which kernels merge into one product.
  enum class Weights : std::uint8_t { Batched, Right, Left };
  const Limits& limits = sizes.target().limits;
  const unsigned shares = limits.min_rank <= 2 ? 1 : 0;
  const auto weights = static_cast<Weights>(choices.level(Aspect::Form, {4, shares, shares}));
  const std::size_t rank = sizes.draw_rank({0, 0, 5, 3, 2}, sizes.needs(0) ? 3 : 2);
  const std::size_t batch_rank = oracle::nat::sub(rank, 2);
  // Which operands are vectors: neither, the left, the right, or both.
  const unsigned left_vector = limits.min_rank <= 1 && !sizes.needs(1) ? 1 : 0;
  const unsigned right_vector = limits.min_rank <= 1 && !sizes.needs(3) ? 1 : 0;
  const std::size_t vectors =
      rank < 2 ? 3
               : choices.weighted({12, 2 * left_vector, 2 * right_vector,
                                   batch_rank == 0 ? left_vector * right_vector : 0});
  const bool has_rows = vectors % 2 == 0;
  const bool has_columns = vectors < 2;
  // The sizes are in this order: batch axes, rows, the shared axis, columns.
  const std::size_t shared = batch_rank + (has_rows ? 1 : 0);
  const std::size_t count = shared + 1 + (has_columns ? 1 : 0);
  const std::size_t summed = wanted == ProductPart::Result         ? shared
                             : wanted == ProductPart::LeftGradient ? count - 1
                                                                   : batch_rank;
  std::vector<std::size_t> dimensions(batch_rank, 0);
  if (has_rows) dimensions.push_back(1);
  dimensions.push_back(2);
  if (has_columns) dimensions.push_back(3);
  Dims batch = sizes.draw_axes(dimensions, summed);
  const auto take_if = [&batch](bool present) -> std::optional<std::uint32_t> {
    if (!present) return std::nullopt;
    const std::uint32_t size = batch.back();
    batch.pop_back();
    return size;
  };
  const auto columns = take_if(has_columns);
  const auto inner = take_if(true);
  const auto rows = take_if(has_rows);
  // A vector has no batch.
  auto [left_batch, right_batch] = !has_rows      ? std::pair(Dims{}, batch)
                                   : !has_columns ? std::pair(batch, Dims{})
                                                  : sizes.broadcast_pair(batch, 2);
  if (has_rows && has_columns && weights != Weights::Batched) {
    if (sizes.is_free() && element_count(batch) == 1 && !batch.empty()) batch.back() = 2;
    left_batch = right_batch = batch;
    (weights == Weights::Left ? left_batch : right_batch).clear();
  }
  const Dims left = joined(left_batch, rows, inner);
  const Dims right = joined(right_batch, inner, columns);
  const Dims product = joined(batch, rows, columns);
  if (wanted == ProductPart::Result) {
    return {.shapes = {left, right}, .output = product, .terms = *inner};
  }
  if (wanted == ProductPart::LeftGradient) {
    return {.shapes = {product, right},
            .arguments = {{"input_shape", left}},
            .output = joined(batch, rows, inner),
            .terms = columns.value_or(1)};
  }
  return {.shapes = {product, left},
          .arguments = {{"input_shape", right}},
          .output = joined(batch, inner, columns),
          .terms = rows.value_or(1)};
}

/// Each matrix has the summed axis last, or else first.
Draft draft_matrices(bool is_last_on_left, bool is_last_on_right, Sizes& sizes) {
  if (sizes.has_shapes()) return {.shapes = sizes.given().shapes};
  const Dims drawn = sizes.draw_axes({1, 2, 3}, 1);
  const std::uint32_t terms = drawn[1];
  const auto side = [&](std::uint32_t lines, bool is_last) {
    return is_last ? Dims{lines, terms} : Dims{terms, lines};
  };
  return {.shapes = {side(drawn[0], is_last_on_left), side(drawn[2], is_last_on_right)},
          .output = {drawn[0], drawn[2]},
          .terms = terms};
}

Draft draft_linear(Sizes& sizes) {
  Draft draft = draft_matrices(true, true, sizes);
  if (sizes.has_shapes()) return draft;
  Choices& choices = sizes.choices();
  const Dims product = draft.output;
  // Most biases are a row. The last kind makes the output larger than the product.
  enum class Bias : std::uint8_t { Row, Broadcast, Stretching };
  const bool may_stretch =
      sizes.is_free() && !is_restricted(sizes.target()) && element_count(product) < 1 << 14;
  auto kind = static_cast<Bias>(choices.level(Aspect::Form, {6, 3, 1}));
  if (kind == Bias::Stretching && !may_stretch) kind = Bias::Row;
  Dims bias = kind == Bias::Row ? Dims{product[1]} : product;
  if (kind != Bias::Row) {
    for (std::uint32_t& size : bias) {
      if (size == 1 && kind == Bias::Stretching) {
        size = choices.pick({1U, 3U, 20U});
      } else if (choices.one_in(2)) {
        size = 1;
      }
    }
    while (!bias.empty() && bias.front() == 1 && choices.one_in(2)) bias.erase(bias.begin());
  }
  while (kind == Bias::Stretching && bias.size() < 4 && bias.size() >= 2 && choices.one_in(2))
    bias.insert(bias.begin(), choices.between(1, 3));
  if (!sizes.target().takes_shape(bias, false)) bias.insert(bias.begin(), 1);
  if (!sizes.target().takes_shape(bias, false) || bias.size() > 4) bias = product;
  draft.output = broadcast_shape(product, bias);
  draft.shapes.push_back(std::move(bias));
  draft.terms = saturated(draft.terms + 1ULL);
  return draft;
}

/// The same matrices, each transposed.
Input transposed(const Input& input) {
  Input result = input;
  const std::size_t rank = input.shape.size();
  const std::size_t rows = input.shape[rank - 2];
  const std::size_t columns = input.shape[rank - 1];
  std::swap(result.shape[rank - 2], result.shape[rank - 1]);
  for (std::size_t at = 0; at < input.size(); ++at) {
    const std::size_t within = at % (rows * columns);
    result.elements().set(at - within + within % columns * rows + within / columns,
                          input.elements()[at]);
  }
  return result;
}

std::optional<Case> as_matmul(const Case& test) {
  using Storage = oracle::matrix::Order;
  const oracle::Result<ProductPlan> plan = product_plan(test.request);
  if (!plan || test.request.high_rank) return std::nullopt;
  const auto& [lo, ro, inner, rows, columns, l1, l2, r1, r2, o2] = plan->layout;
  // A forward product reads its left side as Kept and its right side as Swapped.
  const auto side = [&](std::size_t input, const oracle::List<oracle::Nat>& wanted, bool flip) {
    Input reshaped = test.request.inputs[input];
    reshaped.shape.assign(wanted.begin(), wanted.end());
    if (flip) std::swap(reshaped.shape[2], reshaped.shape[3]);
    return flip ? transposed(reshaped) : reshaped;
  };
  Case simpler = as_op(test, "matmul", {});
  simpler.request.inputs = {
      side(plan->left_input, {l1, l2, rows, inner}, lo != Storage::Kept),
      side(plan->right_input, {r1, r2, inner, columns}, ro != Storage::Swapped)};
  simpler.layout.views.clear();
  return simpler;
}

}  // namespace

void add_matmul_shapes(ShapeGenerators& all) {
  using enum ProductPart;
  all.add("matmul", {std::bind_front(draft_batched, Result)});
  all.add("matmul_backward_left", {std::bind_front(draft_batched, LeftGradient), as_matmul});
  all.add("matmul_backward_right", {std::bind_front(draft_batched, RightGradient), as_matmul});
  all.add("matmul_nt", {std::bind_front(draft_matrices, true, true), as_matmul});
  all.add("matmul_tn", {std::bind_front(draft_matrices, false, false), as_matmul});
  all.add("linear", {draft_linear});
  all.add("linear_backward_input", {std::bind_front(draft_matrices, true, false), as_matmul});
  all.add("linear_backward_weight", {std::bind_front(draft_matrices, false, false), as_matmul});
}

}  // namespace tensorlaws
