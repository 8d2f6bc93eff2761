#include "engine/spec/ops/layout.h"

#include <algorithm>
#include <numeric>

#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

/// Some axes of size 1 grow, and one may come in front.
Draft broadcast_given(Sizes& sizes) {
  const Dims& input = sizes.given().shapes.front();
  Dims output = input;
  if (output.size() < sizes.target().most_rank() && sizes.choices().one_in(2))
    output.insert(output.begin(), 1);
  for (std::uint32_t& size : output) {
    if (size == 1) size = sizes.choices().pick({1, 2, 3, 8, 17, 64});
  }
  return {.shapes = {input}, .arguments = {{"shape", output}}};
}

Draft draft_broadcast(Sizes& sizes) {
  if (sizes.has_shapes()) return broadcast_given(sizes);
  const std::size_t rank = sizes.draw_grid_rank({1, 4, 6, 4, 4});
  Dims output = sizes.fixed<Dims>("shape").value_or(sizes.draw(rank, rank - 1));
  const auto [one, other] = sizes.broadcast_pair(output);
  Dims input = one == output ? other : one;
  // A whole tensor for each item of a batch, which makes a large output of a small input.
  if (sizes.is_free() && rank < sizes.target().most_rank() && element_count(output) <= 1 << 14 &&
      sizes.choices().one_in(2)) {
    input = output;
    output.insert(output.begin(), std::min(sizes.draw(1).front(), 16U));
  }
  return {.shapes = {input}, .arguments = {{"shape", output}}, .output = output};
}

Draft draft_permute(Sizes& sizes) {
  const std::optional<Integers> fixed =
      sizes.has_shapes() ? std::nullopt : sizes.fixed<Integers>("axes");
  const std::size_t rank = fixed ? fixed->size() : sizes.draw_grid_rank({1, 1, 6, 8, 10});
  const Dims input = sizes.draw_without_ones(rank);
  Integers axes;
  Dims output;
  for (const std::size_t axis : sizes.choices().permutation(rank)) {
    axes.push_back(sizes.maybe_negative_axis(axis, rank));
    output.push_back(input[axis]);
  }
  return {.shapes = {input}, .arguments = {{"axes", axes}}, .output = output};
}

Draft draft_transpose(Sizes& sizes) {
  Choices& choices = sizes.choices();
  const std::size_t rank = sizes.draw_grid_rank({1, 1, 10, 6, 5});
  const Dims input = sizes.draw_without_ones(rank);
  const std::vector<std::size_t> order = choices.permutation(std::max<std::size_t>(rank, 1));
  const std::size_t one = order.front();
  const std::size_t other = choices.one_in(10) ? one : order.back();
  Dims output = input;
  if (rank > 0) std::swap(output[one], output[other]);
  return {.shapes = {input},
          .arguments = {{"dim0", sizes.maybe_negative_axis(one, rank)},
                        {"dim1", sizes.maybe_negative_axis(other, rank)}},
          .output = output};
}

std::optional<Case> as_permute(const Case& test) {
  const std::optional<Dims> axes = permuted_axes(test.request);
  if (!axes) return std::nullopt;
  return as_op(test, "permute", {{"axes", signed_sizes(*axes)}});
}

/// Shares the factors out among some axes.
Dims regrouped(Sizes& sizes, const Dims& factors) {
  Choices& choices = sizes.choices();
  Dims shape(choices.between(factors.empty() ? 0 : 1, sizes.target().most_rank()), 1);
  for (const std::uint64_t factor : factors) {
    std::uint32_t& size = shape[choices.below(shape.size())];
    size = saturated(size * factor);
  }
  return shape;
}

Draft draft_reshape(Sizes& sizes) {
  Choices& choices = sizes.choices();
  const Dims factors = sizes.draw(sizes.draw_grid_rank({1, 2, 5, 5, 4}));
  const Dims input = sizes.is_free() && sizes.target().limits == Limits{} && choices.one_in(2)
                         ? regrouped(sizes, factors)
                         : factors;
  const Dims output = regrouped(sizes, factors);
  Integers asked = signed_sizes(output);
  if (!asked.empty() && choices.one_in(2)) asked[choices.below(asked.size())] = -1;
  // If another size is zero, a -1 cannot be inferred.
  if (std::ranges::count(asked, 0) > 0) asked = signed_sizes(output);
  return {.shapes = {input}, .arguments = {{"shape", asked}}, .output = output};
}

/// A 1-D input can be shrunk one element at a time.
std::optional<Case> as_reshape_of_vector(const Case& test) {
  const Dims& shape = test.request.inputs[0].shape;
  if (shape.size() < 2 || !specify(test.request)) return std::nullopt;
  Case flat = test;
  flat.request.inputs[0].shape = {saturated(element_count(shape))};
  return flat;
}

/// Makes `shape` fit the input's element count. Each size becomes its gcd with the count that
/// remains, and the last size, or a -1, takes the rest.
void refit_reshape(Request& request) {
  auto& asked = std::get<Integers>(request.arguments.at("shape"));
  if (asked.empty() || specify(request)) return;
  std::int64_t left = saturated(element_count(request.inputs[0].shape));
  for (std::int64_t& size : asked) {
    if (size == -1) continue;
    size = std::gcd(std::max<std::int64_t>(size, 1), left);
    left /= size;
  }
  if (std::ranges::count(asked, -1) == 0) asked.back() *= left;
}

}  // namespace

void add_layout_shapes(ShapeGenerators& all) {
  all.add("broadcast_to", {draft_broadcast});
  all.add("permute", {draft_permute});
  all.add("transpose", {draft_transpose, as_permute});
  all.add("reshape", {draft_reshape, as_reshape_of_vector, refit_reshape});
}

}  // namespace tensorlaws
