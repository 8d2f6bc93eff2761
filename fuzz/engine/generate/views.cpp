#include "engine/generate/views.h"

#include <algorithm>

#include "engine/case/file.h"

namespace tensorlaws {
namespace {

/// What a view is sure to have. It may have some of the others too.
enum class ViewKind : std::uint8_t {
  None,
  Transposed,
  Permuted,
  Gapped,
  Stepped,
  Repeated,
  Flipped,
  Sliding
};

/// Half of the time two neighbours swap, as heads and tokens do.
void permute_axes(Choices& choices, std::size_t rank, View& view) {
  if (rank < 3) {
    view.axes = View::Axes::Transposed;
    return;
  }
  view.per_axis = View{}.axes_at(rank);
  if (choices.one_in(2)) return choices.shuffle(view.per_axis);
  const std::size_t axis = choices.below(rank - 2);
  std::swap(view.per_axis[axis], view.per_axis[axis + 1]);
}

void add_gaps(Choices& choices, const Dims& shape, View& view) {
  const std::uint64_t count = element_count(shape);
  const int gap = choices.pick({1, 3, count < 1 << 16 ? 16 : 2});
  switch (choices.weighted({3, shape.size() > 2 ? 4U : 0U, 1})) {
    case 0: view.pad = gap; break;
    case 1:
      view.per_axis = view.axes_at(shape.size());
      view.per_axis[axes_in_memory(shape.size(), view)[choices.between(1, shape.size() - 2)]].gap =
          gap;
      break;
    default:
      // Kernels take other paths where a power-of-two pitch maps rows to the same cache set.
      const int pitch = choices.pick({16, 256, 1024});
      view.pitch = count * pitch <= 1 << 22 ? pitch : 4;
  }
}

View draw_view(Choices& choices, ViewKind kind, const Dims& shape, const Declaration& target) {
  // A fast path for one kind of view is taken only if all else about it is plain.
  const bool is_mixed = choices.one_in(3);
  const auto has = [&](ViewKind feature) {
    return kind == feature || (is_mixed && choices.one_in(3));
  };
  View view;
  if (kind == ViewKind::Transposed) view.axes = View::Axes::Transposed;
  if (kind != ViewKind::Transposed && has(ViewKind::Permuted))
    permute_axes(choices, shape.size(), view);
  if (has(ViewKind::Gapped)) add_gaps(choices, shape, view);
  if (has(ViewKind::Stepped)) view.step = choices.pick({2, 2, 3});
  if (target.negative_strides && kind != ViewKind::Sliding && has(ViewKind::Flipped)) {
    view.per_axis = view.axes_at(shape.size());
    for (std::size_t flips = choices.between(1, 2); flips > 0; --flips)
      view.per_axis[choices.below(shape.size())].flipped = true;
  }
  return view;
}

/// Reads the input through these strides, so that elements with the same place have one value.
void make_places_agree(const Strides& strides, Input& input) {
  expand(input);
  const Tensor before = input;
  for_each_place(input.shape, strides, [&](std::uint64_t at, std::int64_t place) {
    input.elements().set(at, before.elements()[place]);
  });
}

void repeat_along_an_axis(Choices& choices, Input& input, View& view) {
  Strides strides = contiguous_strides(input.shape);
  strides[choices.below(strides.size())] = 0;
  make_places_agree(strides, input);
  view.repeats = true;
}

/// Each line becomes the one before it, moved on by a few elements.
void slide_lines(Choices& choices, Input& input, View& view) {
  const std::vector<std::size_t> axes = axes_in_memory(input.shape.size(), view);
  if (axes.size() < 2 || input.shape[axes[0]] < 2) return;
  const std::uint32_t length = input.shape[axes[0]];
  view.hop = static_cast<int>(
      choices.pick<std::uint64_t>({1, 1, length / 2, choices.between(1, length - 1)}));
  Strides strides(axes.size());
  std::int64_t stride = 1;
  for (const std::size_t axis : axes)
    strides[axis] = std::exchange(stride, stride * input.shape[axis]);
  strides[axes[1]] = view.hop;
  make_places_agree(strides, input);
}

bool fits_a_view(const Dims& shape) {
  return !shape.empty() && shape.size() <= kMaxTensorRank && element_count(shape) > 0 &&
         depth_for(element_count(shape)) <= kMaxViewSizeLog2;
}

}  // namespace

bool can_have_view(const Input& input) {
  return fits_a_view(input.shape) && size_matches_shape(input);
}

std::optional<View> draw_input_view(Choices& choices, Aspect aspect, const Declaration& target,
                                    Input& input) {
  const auto kind = static_cast<ViewKind>(choices.level(
      aspect,
      {12, 3, 4, 4, 2, 2, target.negative_strides ? 3U : 0U, target.overlapping ? 2U : 0U}));
  if (kind == ViewKind::None || !can_have_view(input)) return std::nullopt;
  View view = draw_view(choices, kind, input.shape, target);
  if (kind == ViewKind::Repeated) repeat_along_an_axis(choices, input, view);
  if (kind == ViewKind::Sliding) slide_lines(choices, input, view);
  return view;
}

void draw_output_views(Choices& choices, const Declaration& target, Case& test) {
  // The outputs' shapes depend on the indices, but not on the floats.
  Request whole = test.request;
  for (Input& input : whole.inputs) {
    if (!is_float(input.type) && !whole.program) expand(input);
  }
  const Specification specified = specify(whole);
  for (std::size_t at = 0; at < whole.op->signature().outputs.size(); ++at) {
    const auto kind = static_cast<ViewKind>(
        choices.level(Aspect::OutputView, {12, 3, 3, 4, 2, 0, target.negative_strides ? 2U : 0U}));
    if (kind != ViewKind::None && specified && fits_a_view((*specified)[at].shape))
      test.layout.output_views[at] = draw_view(choices, kind, (*specified)[at].shape, target);
  }
}

}  // namespace tensorlaws
