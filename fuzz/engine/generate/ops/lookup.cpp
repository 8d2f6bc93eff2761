#include <algorithm>

#include "engine/generate/ops/families.h"

namespace tensorlaws {
namespace {

/// index_select has a list of indices, and gather an index for each picked element.
Draft draft_lookup(bool has_list, bool backward, Sizes& sizes) {
  Choices& choices = sizes.choices();
  const std::size_t rank = 1 + choices.weighted({3, 4, 3, 2});
  const std::size_t axis = choices.below(rank);
  const std::int64_t dim = sizes.maybe_negative_axis(axis, rank);
  // The table's shape, and then how many rows are picked.
  Dims table = sizes.draw(rank + 1, choices.one_in(backward ? 2 : 4) ? rank : axis);
  // Runs and permutations need as many rows as indices.
  if (choices.one_in(4)) table[axis] = table.back() = std::max(table[axis], table.back());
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
