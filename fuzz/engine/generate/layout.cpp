#include "engine/generate/layout.h"

#include <algorithm>
#include <cmath>

#include "engine/case/arrangement.h"
#include "engine/case/file.h"
#include "engine/generate/data.h"
#include "engine/generate/views.h"
#include "engine/spec/program/program.h"

namespace tensorlaws {
namespace {

int draw_offset(Choices& choices) {
  return static_cast<int>(choices.between(0, choices.one_in(4) ? kMaxOffset : 15));
}

void draw_places(Choices& choices, const Signature& signature, Layout& layout) {
  switch (choices.level(Aspect::Places, {3, 3, 3, 4, 3})) {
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

const View kTransposed{.axes = View::Axes::Transposed};

/// `second` becomes the transpose of `first`, so that kTransposed lays it out as the same bytes.
bool share_transposed(Input& first, Input& second) {
  const std::size_t rank = first.shape.size();
  if (rank < 2 || !can_have_view(first)) return false;
  Dims swapped = first.shape;
  std::swap(swapped[rank - 1], swapped[rank - 2]);
  if (swapped != second.shape) return false;
  expand(first);
  second = first;
  second.shape = swapped;
  for_each_place(swapped, arranged(second, kTransposed).strides,
                 [&](std::uint64_t at, std::int64_t place) {
                   second.elements().set(at, first.elements()[place]);
                 });
  return true;
}

/// Each input of a program has values that suit it, so two must be of one kind to be the same.
bool may_be_the_same(const Request& request, std::size_t one, std::size_t other) {
  const Input& first = request.inputs[one];
  const Input& second = request.inputs[other];
  const bool are_alike = first.type == second.type && data_size(first) > 0 &&
                         size_matches_shape(first) && size_matches_shape(second) &&
                         data_size(first) == data_size(second);
  if (!are_alike || !request.program) return are_alike;
  return is_float(first.type) && first.shape == second.shape && !first.seeded &&
         request.program->steps[one].range == request.program->steps[other].range &&
         std::ranges::count(first.widened(), -INFINITY) == 0;
}

/// One buffer, and perhaps one view of it, as two inputs.
void share_buffer(Choices& choices, const Declaration& target, Case& test) {
  std::vector<Input>& inputs = test.request.inputs;
  Layout& layout = test.layout;
  const auto [one, other] = choices.pair_below(inputs.size());
  if (!may_be_the_same(test.request, one, other)) return;
  Input& first = inputs[one];
  Input& second = inputs[other];
  layout.shared = true;
  layout.views.erase(other);
  if (first.shape == second.shape && layout.view_of(one) && !choices.one_in(4)) {
    layout.views[other] = layout.views[one];
  } else {
    layout.views.erase(one);
    if (target.strided && choices.one_in(2) && share_transposed(first, second)) {
      layout.views[other] = kTransposed;
      return;
    }
  }
  second.bytes = first.bytes;
  second.seeded = first.seeded;
}

/// Slices of one buffer, as a fused projection gives the queries, keys and values.
void pack_inputs(Choices& choices, const Declaration& target, Case& test) {
  const std::vector<Input>& inputs = test.request.inputs;
  const std::map<std::size_t, View> apart = test.layout.views;
  // Mostly one order of axes and one cut for all, as they have when they come from one tensor.
  const View first = test.layout.view_of(0).value_or(View{});
  const int inner_axes = choices.pick({1, 1, 1, 2, 2, 0, 8});
  std::uint64_t elements = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!is_float(inputs[at].type) || !can_have_view(inputs[at])) continue;
    View& view = test.layout.views[at] = {.axes = first.axes, .packed = inner_axes};
    if (first.per_axis.size() == inputs[at].shape.size()) view.per_axis = first.per_axis;
    if (data_size(inputs[at]) * target.alignment <= kMaxElements)
      view.pitch =
          static_cast<int>(std::max<std::size_t>(target.alignment / size_of(inputs[at].type), 1));
    elements += data_size(inputs[at]);
  }
  // Beside a wide input, a tall one would be mostly gaps.
  const std::vector<InputArrangement> arranged = arrange_inputs(expanded(test), target);
  if (std::ranges::max(arranged, {}, &Arrangement::elements).elements > 4 * elements + (1 << 16))
    test.layout.views = apart;
}

}  // namespace

void draw_layout(Choices& choices, const Declaration& target, Case& test) {
  choices.begin(Part::Layout);
  Request& request = test.request;
  Layout& layout = test.layout;
  draw_places(choices, request.op->signature(), layout);
  layout.poison = static_cast<Poison>(choices.weighted({4, 2, 2, 1}));
  std::uint64_t largest = 0;
  for (const Input& input : request.inputs) largest = std::max(largest, data_size(input));
  test.schedule.twice = choices.one_in(12) && !request.large && largest <= kMaxDrawnElements;
  if (target.concurrent && choices.level(Aspect::Callers, {3, 3, 1}) == 2 && !request.large &&
      largest <= kMaxDrawnElements)
    test.schedule.callers = static_cast<int>(choices.between(2, 4));
  const unsigned can_share = request.inputs.size() > 1 ? 1 : 0;
  const std::size_t sharing =
      choices.level(Aspect::Sharing, {3, 3, can_share, target.strided ? can_share : 0});
  for (std::size_t at = 0; target.strided && at < request.inputs.size(); ++at) {
    const Aspect aspect = at == 0 ? Aspect::FirstView : Aspect::SecondView;
    if (const auto view = draw_input_view(choices, aspect, target, request.inputs[at]))
      layout.views[at] = *view;
  }
  if (sharing == 2) share_buffer(choices, target, test);
  if (sharing == 3 && largest <= kMaxDrawnElements) pack_inputs(choices, target, test);
  if (target.strided_outputs) draw_output_views(choices, target, test);
}

}  // namespace tensorlaws
