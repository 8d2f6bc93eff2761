#include "generate/layout.h"

#include <algorithm>

#include "case/file.h"
#include "case/view.h"

namespace tensorlaws {
namespace {

bool has_its_elements(const Input& input) {
  return data_size(input) > 0 && data_size(input) == element_count(input.shape);
}

int draw_offset(Choices& choices) {
  return static_cast<int>(choices.between(0, choices.one_in(4) ? kMaxOffset : 15));
}

void draw_places(Choices& choices, Case& request) {
  Schedule& schedule = request.schedule;
  switch (choices.weighted({3, 3, 3, 4, 3})) {
    case 1: schedule.offsets = {std::max(draw_offset(choices), 1)}; break;
    case 2:
      // A kernel may look at the address of one buffer, and trust the others.
      schedule.offsets.resize(request.inputs.size() + 1);
      for (int& offset : schedule.offsets) offset = choices.one_in(2) ? draw_offset(choices) : 0;
      break;
    case 3: schedule.fence = Fence::End; break;
    case 4: schedule.fence = Fence::Start; break;
    default: break;
  }
}

/// Makes every slice along one axis a copy of the first.
void repeat_along_an_axis(Choices& choices, Input& input) {
  expand(input);
  Strides strides = contiguous_strides(input.shape);
  strides[choices.below(strides.size())] = 0;
  std::visit(
      [&](auto& data) {
        for_each_place(input.shape, strides,
                       [&](std::uint64_t at, std::int64_t first) { data[at] = data[first]; });
      },
      input.data);
}

void draw_view(Choices& choices, Input& input) {
  if (!has_its_elements(input) || input.shape.empty() || !choices.one_in(2)) return;
  View& view = input.view.emplace();
  view.axes = static_cast<View::Axes>(choices.weighted({4, 3, 1, 1}));
  view.step = choices.pick({1, 1, 1, 1, 2, 3});
  view.pad = choices.pick({0, 0, 1, 3, data_size(input) < 1 << 16 ? 16 : 2});
  // Kernels take other paths where lines would meet in one set of the cache.
  const int pitch = choices.one_in(6) ? choices.pick({16, 256, 1024}) : 1;
  if (data_size(input) * pitch <= 1 << 22) view.pitch = pitch;
  view.repeats = choices.one_in(4);
  if (view.repeats) repeat_along_an_axis(choices, input);
}

/// `second` becomes the transpose of `first`, as a view of the same words.
bool share_transposed(Input& first, Input& second) {
  const std::size_t rank = first.shape.size();
  if (rank < 2) return false;
  Dims swapped = first.shape;
  std::swap(swapped[rank - 1], swapped[rank - 2]);
  if (swapped != second.shape) return false;
  expand(first);
  second = {swapped, first.data, std::nullopt, View{.axes = View::Axes::Transposed}};
  for_each_place(swapped, view_strides(second), [&](std::uint64_t at, std::int64_t place) {
    std::get<Values>(second.data)[at] = std::get<Values>(first.data)[place];
  });
  return true;
}

bool draw_sharing(Choices& choices, const Declaration& target, Case& request) {
  Input& first = request.inputs.front();
  Input& second = request.inputs.back();
  const bool can_share = &first != &second && first.data.index() == second.data.index() &&
                         has_its_elements(first) && has_its_elements(second) &&
                         data_size(first) == data_size(second);
  if (!can_share || !choices.one_in(8)) return false;
  if (target.strided && choices.one_in(2) && share_transposed(first, second)) return true;
  second = {second.shape, first.data, first.seeded};
  return true;
}

}  // namespace

void draw_layout(Choices& choices, const Declaration& target, Case& request) {
  choices.begin(Part::Layout);
  draw_places(choices, request);
  request.schedule.poison = static_cast<Poison>(choices.weighted({4, 2, 2, 1}));
  request.schedule.twice = choices.one_in(12);
  request.schedule.shared = draw_sharing(choices, target, request);
  if (!target.strided || request.schedule.shared) return;
  for (Input& input : request.inputs) draw_view(choices, input);
}

}  // namespace tensorlaws
