#include <algorithm>

#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

Draft lookup_given(bool backward, Sizes& sizes) {
  const auto& [shapes, fixed, bound] = sizes.given();
  const auto [rank, axis] = sizes.draw_along({}, 3, shapes.front().size());
  Draft draft{.shapes = shapes,
              .arguments = {{"dim", sizes.maybe_negative_axis(axis, rank)}},
              .index_bound = 1};
  Dims table = shapes.front();
  if (backward && !table.empty())
    table[axis] = bound.value_or(sizes.nearest(
        sizes.choices().pick<std::uint32_t>({1, 3, 17, table[axis], table[axis] + 300})));
  if (backward) draft.arguments["input_shape"] = table;
  return draft;
}

/// index_select has a list of indices, and gather an index for each picked element.
Draft draft_lookup(bool has_list, bool backward, Sizes& sizes) {
  if (sizes.has_shapes()) return lookup_given(backward, sizes);
  Choices& choices = sizes.choices();
  const auto [rank, axis] = sizes.draw_along({0, 3, 4, 3, 2}, 3);
  const std::int64_t dim = sizes.maybe_negative_axis(axis, rank);
  // The table's shape, and then how many rows are picked.
  std::vector<std::size_t> dimensions(rank + 1, 3);
  std::fill_n(dimensions.begin(), axis, 0);
  dimensions[axis] = 1;
  dimensions.back() = 2;
  Dims table = sizes.draw_axes(dimensions, choices.one_in(backward ? 2 : 4) ? rank : axis);
  // Runs and permutations need as many rows as indices.
  if (sizes.is_free() && choices.one_in(4))
    table[axis] = table.back() = std::max(table[axis], table.back());
  // Nothing can be picked from no rows.
  const std::uint32_t length = table[axis] == 0 ? 0 : table.back();
  table.pop_back();
  Dims picked = table;
  picked[axis] = length;
  Draft draft{.shapes = {backward ? picked : table, has_list ? Dims{length} : picked},
              .arguments = {{"dim", dim}},
              .index_bound = table[axis],
              .output = backward ? table : picked,
              .terms = backward ? length : 1};
  if (backward) draft.arguments["input_shape"] = table;
  return draft;
}

std::optional<Case> with_flat_index(const std::string& op, const Case& test) {
  Case simpler = as_op(test, op, test.request.arguments);
  Input& index = simpler.request.inputs[1];
  index.shape = {saturated(index.size())};
  return simpler;
}

}  // namespace

void add_lookup_shapes(ShapeGenerators& all) {
  for (const bool backward : {false, true}) {
    const std::string suffix = backward ? "_backward" : "";
    all.add("index_select" + suffix, {std::bind_front(draft_lookup, true, backward)});
    all.add("gather" + suffix, {std::bind_front(draft_lookup, false, backward),
                                std::bind_front(with_flat_index, "index_select" + suffix)});
  }
}

}  // namespace tensorlaws
