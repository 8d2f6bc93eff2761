#include "laws/draws.h"

#include <algorithm>

#include "base/f32.h"

namespace tensorlaws::oracle {
namespace {

template <class Draw>
auto draw_balanced(Nat depth, const Draw& draw) -> Array<decltype(draw())> {
  using Tree = Array<decltype(draw())>;
  if (depth == 0) return Tree::leaf(draw());
  Tree low = draw_balanced(depth - 1, draw);
  return Tree::node(std::move(low), draw_balanced(depth - 1, draw));
}

}  // namespace

U32 draw_u32(Choices& choices) {
  switch (choices.weighted({4, 2, 1})) {
    case 0: return choices.below(20);
    case 1: {
      const Nat power = Nat{1} << choices.between(1, 32);
      return power - 1 + choices.below(3);
    }
    default: return choices.below(Nat{1} << 32U);
  }
}

model::Path draw_path(Choices& choices, Nat depth) {
  model::Path path;
  for (Nat step = 0; step < depth; ++step) path = model::Path::step(choices.one_in(2), path);
  return path;
}

Array<F32> draw_array(Choices& choices, Nat depth) {
  const List<F32> words = draw_words(choices, model::capacity(depth));
  std::size_t next = 0;
  return draw_balanced(depth, [&] { return words[next++]; });
}

Array<U32> draw_index_array(Choices& choices, Nat depth, Nat bound) {
  return draw_balanced(depth, [&]() -> U32 {
    return bound == 0 || choices.one_in(16) ? draw_u32(choices) : choices.below(bound);
  });
}

Array<F32> draw_ragged(Choices& choices, Nat most_depth) {
  if (most_depth == 0 || choices.below(3) == 0) return Array<F32>::leaf(draw_value(choices));
  Array<F32> low = draw_ragged(choices, most_depth - 1);
  return Array<F32>::node(std::move(low), draw_ragged(choices, most_depth - 1));
}

List<U32> draw_dims(Choices& choices, Nat least_rank, Nat most_rank) {
  List<U32> dims(choices.between(least_rank, most_rank));
  for (U32& extent : dims) extent = choices.one_in(16) ? 0 : choices.between(1, 4);
  return dims;
}

List<U32> draw_any_dims(Choices& choices) {
  List<U32> dims = draw_dims(choices, 0, 6);
  for (U32& extent : dims) {
    extent = choices.pick<U32>({extent, extent, 1, 1024, 1025, 1 << 16, 1 << 20, UINT32_MAX});
  }
  return dims;
}

shape::Shape draw_shape(Choices& choices, Nat least_rank, Nat most_rank) {
  return shape::construct(draw_dims(choices, least_rank, most_rank)).value();
}

shape::Shape draw_any_shape(Choices& choices) {
  List<U32> dims = draw_dims(choices);
  if (!dims.empty() && choices.one_in(6)) {
    for (U32& extent : dims) extent = choices.pick<U32>({extent, (1 << 20) + 1, UINT32_MAX});
    dims[choices.below(dims.size())] = 0;
  }
  return shape::construct(dims).value();
}

List<U32> draw_permutation(Choices& choices, Nat rank) {
  List<U32> axes;
  for (U32 axis = 0; axis < rank; ++axis) {
    axes.push_back(axis);
    std::swap(axes.back(), axes[axis - choices.below(axis + 1)]);
  }
  return axes;
}

List<U32> draw_any_axes(Choices& choices, Nat rank) {
  List<U32> axes = draw_permutation(choices, rank);
  if (choices.one_in(4)) axes.resize(choices.below(rank + 2));
  for (U32& axis : axes) {
    if (choices.one_in(4)) axis = choices.one_in(4) ? draw_u32(choices) : choices.below(rank + 1);
  }
  return axes;
}

List<U32> draw_regrouped(Choices& choices, ListView<U32> dims) {
  List<U32> groups(choices.between(shape::logical_numel(dims) == 1 ? 0 : 1, 4), 1);
  if (groups.empty()) return groups;
  // Only beside a zero can an extent be large enough to wrap, and there the product stays zero.
  for (const U32 extent : dims) groups[choices.below(groups.size())] *= extent;
  return groups;
}

shape::Coordinate draw_coordinate(Choices& choices, ListView<Nat> dims) {
  given(std::ranges::count(dims, 0) == 0);
  shape::Coordinate coordinate;
  for (const Nat extent : dims) coordinate.push_back(choices.below(extent));
  return coordinate;
}

List<U32> draw_any_coordinate(Choices& choices, const shape::Shape& shape) {
  List<U32> values = choices.one_in(4) ? draw_dims(choices, 0, 5) : shape.dimensions;
  for (U32& value : values) {
    if (value > 0 && !choices.one_in(8)) value = choices.below(value);
    if (choices.one_in(32)) value = draw_u32(choices);
  }
  return values;
}

List<F32> draw_words(Choices& choices, Nat count) {
  Input input = draw_values(choices, {u32::from_nat(count)}, draw_value_class(choices));
  expand(input);
  return {input.values().begin(), input.values().end()};
}

core::Tensor draw_holding(Choices& choices, const shape::Shape& shape, const List<F32>& words) {
  core::Tensor tensor = core::from_values(shape, words).value();
  if (!tensor.storage || !choices.one_in(3)) return tensor;
  storage::Owned& owned = *tensor.storage;
  owned.depth += choices.below(2);
  given(storage::bounds(owned.depth, owned.length));
  List<F32> slots = draw_words(choices, model::capacity(owned.depth) - words.size());
  slots.insert(slots.begin(), words.begin(), words.end());
  std::size_t next = 0;
  owned.array = draw_balanced(owned.depth, [&] { return slots[next++]; });
  return tensor;
}

core::Tensor draw_tensor(Choices& choices, const List<U32>& dims) {
  const shape::Shape shape = shape::construct(dims).value();
  return draw_holding(choices, shape, draw_words(choices, shape.elements));
}

Aligned draw_aligned(Choices& choices) { return draw_aligned(choices, draw_dims(choices)); }

Aligned draw_aligned(Choices& choices, const List<U32>& output) {
  Aligned drawn{.output = output};
  const Nat padding = choices.one_in(2) ? choices.between(0, drawn.output.size()) : 0;
  (choices.one_in(2) ? drawn.evidence.left_padding : drawn.evidence.right_padding) = padding;
  for (std::size_t at = 0; at < drawn.output.size(); ++at) {
    using enum shape::Axis;
    const bool left_padded = at < drawn.evidence.left_padding;
    const bool right_padded = at < drawn.evidence.right_padding;
    const shape::Axis axis = left_padded    ? LeftOne
                             : right_padded ? RightOne
                                            : choices.pick({Equal, Equal, LeftOne, RightOne});
    drawn.evidence.aligned.push_back(axis);
    if (!left_padded) drawn.left.push_back(axis == LeftOne ? 1 : drawn.output[at]);
    if (!right_padded) drawn.right.push_back(axis == RightOne ? 1 : drawn.output[at]);
  }
  return drawn;
}

shape::BroadcastPlan draw_broadcast(Choices& choices) {
  const Aligned drawn = draw_aligned(choices);
  return shape::broadcast_checked(shape::construct(drawn.left).value(),
                                  shape::construct(drawn.right).value())
      .value();
}

elementwise::Operation draw_operation(Choices& choices) {
  return {.kind = static_cast<elementwise::Kind>(choices.below(16)),
          .scale = draw_value(choices),
          .count = draw_value(choices),
          .single = choices.one_in(2),
          .lr = draw_value(choices)};
}

Binary draw_binary(Choices& choices) {
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  return {draw_operation(choices), plan, draw_tensor(choices, plan.left.dimensions),
          draw_tensor(choices, plan.right.dimensions)};
}

Build draw_build(Choices& choices) {
  const Nat depth = choices.between(0, 5);
  const Nat splits = choices.between(0, depth + 2);
  const Nat base = choices.one_in(2) ? choices.below(70) : 0;
  if (choices.one_in(16)) return {depth, splits, choices.between(0, base), base};
  return {depth, splits, base + choices.between(0, model::capacity(depth) + 2), base};
}

bool same(std::optional<F32> a, std::optional<F32> b) {
  return a && b ? f32::same_copy(*a, *b) : !a && !b;
}

bool same_tree(const Array<F32>& a, const Array<F32>& b) {
  if (a.is_leaf() || b.is_leaf()) return a.is_leaf() && b.is_leaf() && same(a.value(), b.value());
  return same_tree(a.low(), b.low()) && same_tree(a.high(), b.high());
}

bool same_outcome(const Result<core::Tensor>& a, const Result<core::Tensor>& b) {
  if (!a || !b) return !a && fails_with(b, a.error());
  return a->shape == b->shape && same_tree(elementwise::take(*a), elementwise::take(*b));
}

bool same_sums(const Result<core::Tensor>& a, const Result<core::Tensor>& b) {
  if (!a || !b) return !a && fails_with(b, a.error());
  if (a->shape != b->shape) return false;
  for (U32 at = 0; at < a->shape.elements; ++at) {
    if (!f32::same_result(core::observe(*a, at).value(), core::observe(*b, at).value())) {
      return false;
    }
  }
  return true;
}

}  // namespace tensorlaws::oracle
