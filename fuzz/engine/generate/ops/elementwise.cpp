#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

Draft draft_elementwise(Sizes& sizes) {
  const std::size_t rank = sizes.choices().weighted({1, 4, 6, 4, 4});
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
  for (const Op& op : built_in_ops().family("elementwise")) {
    all.add(op->name(), {draft_elementwise, as_add});
  }
}

}  // namespace tensorlaws
