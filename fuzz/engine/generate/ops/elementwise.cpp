#include <map>
#include <set>

#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

Draft draft_elementwise(Sizes& sizes) {
  if (sizes.has_shapes()) return {.shapes = sizes.given().shapes};
  const std::size_t rank = sizes.draw_grid_rank({1, 4, 6, 4, 4});
  const Dims output = sizes.draw(rank, rank - 1);
  auto [left, right] = sizes.broadcast_pair(output);
  return {.shapes = {std::move(left), std::move(right)}, .output = output};
}

std::optional<Case> as_add(const Case& test) {
  if (test.request.op->name() == "add") return std::nullopt;
  return as_op(test, "add", {});
}

}  // namespace

void add_elementwise_shapes(ShapeGenerators& all) {
  const std::map<std::string, std::vector<std::string_view>> borders{
      {"exp_left", {"exp-borders", "dense"}},
      {"log_left", {"log-borders", "dense"}},
      {"divide", {"log-borders", "log-borders"}},
      {"softmax_grad", {"dense", "exp-borders"}}};
  const std::set<std::string> unary{"keep_left", "negate_left", "relu_left", "exp_left",
                                    "log_left"};
  for (const Op& op : built_in_ops().family("elementwise")) {
    ShapeGenerator generator{
        .draft = draft_elementwise, .simpler_op = as_add, .is_unary = unary.contains(op->name())};
    if (borders.contains(op->name())) generator.borders = borders.at(op->name());
    all.add(op->name(), std::move(generator));
  }
}

}  // namespace tensorlaws
