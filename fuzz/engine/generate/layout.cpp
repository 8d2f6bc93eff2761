#include "engine/generate/layout.h"

#include <algorithm>

#include "engine/case/file.h"
#include "engine/tensor/view.h"

namespace tensorlaws {
namespace {

bool has_its_elements(const Input& input) {
  return data_size(input) > 0 && size_matches_shape(input);
}

int draw_offset(Choices& choices) {
  return static_cast<int>(choices.between(0, choices.one_in(4) ? kMaxOffset : 15));
}

void draw_places(Choices& choices, const Signature& signature, Layout& layout) {
  switch (choices.weighted({3, 3, 3, 4, 3})) {
    case 1: layout.offsets = {std::max(draw_offset(choices), 1)}; break;
    case 2:
      // A kernel may check the alignment of one buffer, and assume it of the others.
      layout.offsets.resize(signature.inputs.size() + signature.outputs.size());
      for (int& offset : layout.offsets) offset = choices.one_in(2) ? draw_offset(choices) : 0;
      break;
    case 3: layout.fence = Fence::End; break;
    case 4: layout.fence = Fence::Start; break;
    default: break;
  }
}

/// Makes every slice along one axis a copy of the first.
void repeat_along_an_axis(Choices& choices, Input& input) {
  expand(input);
  Strides strides = contiguous_strides(input.shape);
  strides[choices.below(strides.size())] = 0;
  const WritableElements data = input.elements();
  for_each_place(input.shape, strides,
                 [&](std::uint64_t at, std::int64_t first) { data.set(at, data[first]); });
}

std::optional<View> draw_view(Choices& choices, Input& input) {
  if (depth_for(data_size(input)) > kMaxViewSizeLog2) return std::nullopt;
  if (!has_its_elements(input) || input.shape.empty() || !choices.one_in(2)) return std::nullopt;
  View view;
  view.axes = static_cast<View::Axes>(choices.weighted({4, 3, 1, 1}));
  view.step = choices.pick({1, 1, 1, 1, 2, 3});
  view.pad = choices.pick({0, 0, 1, 3, data_size(input) < 1 << 16 ? 16 : 2});
  // Kernels take other paths where a power-of-two pitch maps rows to the same cache set.
  const int pitch = choices.one_in(6) ? choices.pick({16, 256, 1024}) : 1;
  if (data_size(input) * pitch <= 1 << 22) view.pitch = pitch;
  view.repeats = choices.one_in(4);
  if (view.repeats) repeat_along_an_axis(choices, input);
  return view;
}

constexpr View kTransposed{.axes = View::Axes::Transposed};

/// `second` becomes the transpose of `first`, so that kTransposed lays it out as the same bytes.
bool share_transposed(Input& first, Input& second) {
  const std::size_t rank = first.shape.size();
  if (rank < 2) return false;
  Dims swapped = first.shape;
  std::swap(swapped[rank - 1], swapped[rank - 2]);
  if (swapped != second.shape) return false;
  expand(first);
  second = first;
  second.shape = swapped;
  for_each_place(swapped, view_strides(second, kTransposed),
                 [&](std::uint64_t at, std::int64_t place) {
                   second.elements().set(at, first.elements()[place]);
                 });
  return true;
}

bool draw_sharing(Choices& choices, const Declaration& target, Case& test) {
  std::vector<Input>& inputs = test.request.inputs;
  // Each input of a program has values that suit only it.
  if (inputs.size() < 2 || test.request.program) return false;
  const auto [one, other] = choices.pair_below(inputs.size());
  Input& first = inputs[one];
  Input& second = inputs[other];
  const bool can_share = first.type == second.type && has_its_elements(first) &&
                         has_its_elements(second) && data_size(first) == data_size(second);
  if (!can_share || !choices.one_in(8)) return false;
  if (target.strided && choices.one_in(2) && share_transposed(first, second)) {
    test.layout.views[other] = kTransposed;
    return true;
  }
  second.bytes = first.bytes;
  second.seeded = first.seeded;
  return true;
}

}  // namespace

void draw_layout(Choices& choices, const Declaration& target, Case& test) {
  choices.begin(Part::Layout);
  draw_places(choices, test.request.op->signature(), test.layout);
  test.layout.poison = static_cast<Poison>(choices.weighted({4, 2, 2, 1}));
  test.schedule.twice = choices.one_in(12);
  test.layout.shared = draw_sharing(choices, target, test);
  if (!target.strided || test.layout.shared) return;
  for (std::size_t at = 0; at < test.request.inputs.size(); ++at) {
    if (const auto view = draw_view(choices, test.request.inputs[at]))
      test.layout.views[at] = *view;
  }
}

}  // namespace tensorlaws
