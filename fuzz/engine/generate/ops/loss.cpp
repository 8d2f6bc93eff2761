#include <algorithm>

#include "engine/generate/data.h"
#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

Draft draft_squared_error(bool is_gradient, Sizes& sizes) {
  if (sizes.has_shapes()) return {.shapes = sizes.given().shapes};
  const std::size_t rank = sizes.draw_grid_rank({1, 4, 6, 3, 2});
  const Dims both = sizes.draw(rank, rank - 1);
  auto [input, target] = sizes.broadcast_pair(both);
  // Small inputs would hide how long the sums are, and that the case is a large one.
  if (element_count(both) > oracle::shape::kProvedCapacity) input = target = both;
  const Dims output = is_gradient ? input : Dims{};
  return {.shapes = {std::move(input), std::move(target)},
          .output = output,
          .terms = saturated(oracle::nat::div(element_count(both), element_count(output)))};
}

Draft draft_entropy(bool is_gradient, Sizes& sizes) {
  if (sizes.has_shapes()) return {.shapes = sizes.given().shapes, .index_bound = 1};
  Dims logits = sizes.draw_axes({1, 2}, sizes.choices().one_in(3) ? 0 : 1);
  // No target would be valid.
  if (logits[1] == 0) logits[0] = 0;
  return {.shapes = {logits, {logits[0]}},
          .index_bound = logits[1],
          .output = is_gradient ? logits : Dims{},
          .terms = is_gradient ? 1 : saturated(element_count(logits))};
}

/// The bound of a long sum hides one lost term among many of a size. So a few values stand out,
/// mostly at the ends of rows, where kernels lose them.
void add_spikes(Choices& choices, Input& input) {
  expand(input);
  const std::uint64_t columns = input.shape.empty() ? 1 : input.shape.back();
  const std::uint64_t rows = input.size() / columns;
  const auto near_an_end = [&](std::uint64_t count) {
    return choices.pick<std::uint64_t>({count - 1, count - 1, 0, choices.below(count)});
  };
  for (std::uint64_t left = choices.between(1, 3); left > 0; --left) {
    const float height = choices.pick({8.0F, 20.0F, 100.0F, 200.0F});
    input.elements().set(near_an_end(rows) * columns + near_an_end(columns),
                         rounded(input.type, height));
  }
}

void sharpen_loss(Choices& choices, Request& request) {
  const int scale = choices.pick({0, 0, 0, 2, 4, -4});
  for (Input& input : request.inputs) {
    if (!is_float(input.type) || data_size(input) == 0) continue;
    input = {input.type, input.shape,
             Seeded{.function = std::string(kOddFunction),
                    .seed = choices.below(kSeeds),
                    .bits = format_of(input.type).precision(),
                    .scale = scale}};
  }
  Input& first = request.inputs.front();
  if (data_size(first) > 0 && data_size(first) <= kMaxDrawnElements && !choices.one_in(4))
    add_spikes(choices, first);
  if (!request.op->signature().parameters.empty())
    request.arguments.emplace("gradient", choices.pick({1.0F, 1.0F, 0.3F, -3.0F, 1024.0F}));
}

}  // namespace

void add_loss_shapes(ShapeGenerators& all) {
  for (const bool is_gradient : {false, true}) {
    const std::string suffix = is_gradient ? "_backward" : "";
    all.add("mse_loss" + suffix,
            {.draft = std::bind_front(draft_squared_error, is_gradient), .sharpen = sharpen_loss});
    all.add("cross_entropy" + suffix, {.draft = std::bind_front(draft_entropy, is_gradient),
                                       .borders = {"exp-borders", ""},
                                       .sharpen = sharpen_loss});
  }
}

}  // namespace tensorlaws
