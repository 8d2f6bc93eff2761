#include "engine/case/arrangement.h"

#include <algorithm>

namespace tensorlaws {
namespace {

View as_taken(View view, const Declaration& target) {
  for (AxisView& axis : view.per_axis) axis.flipped &= target.negative_strides;
  if (!target.overlapping) view.hop = 0;
  return view;
}

/// How many elements the origin lies before the next aligned address. An index may be sent as
/// int32.
std::uint64_t misalignment(const Arrangement& placed, DType type, const Declaration& target) {
  const std::uint64_t step =
      std::max<std::uint64_t>(target.alignment / std::min<std::size_t>(size_of(type), 4), 1);
  return -placed.origin % step;
}

Arrangement arranged_alone(const Tensor& tensor, View view, const Declaration& target) {
  view.packed.reset();
  Arrangement placed = arranged(tensor, as_taken(view, target));
  const std::uint64_t lead = misalignment(placed, tensor.type, target);
  placed.origin += lead;
  placed.elements += lead;
  return placed;
}

/// Leaves them apart if one would not be aligned, or their buffer would be too large.
void pack_together(const Case& test, const std::vector<std::size_t>& members,
                   const Declaration& target, std::vector<InputArrangement>& all) {
  const auto in_line = [&](std::size_t at, std::int64_t line) {
    return arranged(test.request.inputs[at], as_taken(test.layout.views.at(at), target), line);
  };
  std::int64_t line = 0;
  for (const std::size_t at : members) line += in_line(at, 0).band;
  std::vector<InputArrangement> packed = all;
  std::uint64_t start = 0;
  std::uint64_t elements = 0;
  for (const std::size_t at : members) {
    InputArrangement& placed = packed[at] = {in_line(at, line), members.front(), true};
    placed.origin += start;
    elements = std::max(elements, start + placed.elements);
    start += placed.band;
    if (misalignment(placed, test.request.inputs[at].type, target) > 0 || elements > kMaxElements)
      return;
  }
  for (const std::size_t at : members) packed[at].elements = elements;
  all = std::move(packed);
}

}  // namespace

std::vector<InputArrangement> arrange_inputs(const Case& test, const Declaration& target) {
  std::vector<InputArrangement> all;
  std::map<DType, std::vector<std::size_t>> packed;
  for (const Input& input : test.request.inputs) {
    const std::size_t at = all.size();
    const std::optional<View> view = test.layout.view_of(at);
    if (!target.strided || !view || data_size(input) == 0 || !size_matches_shape(input)) {
      all.push_back(
          {{.strides = contiguous_strides(input.shape), .elements = data_size(input)}, at});
      continue;
    }
    all.push_back({arranged_alone(input, *view, target), at, true});
    if (view->packed && is_float(input.type)) packed[input.type].push_back(at);
  }
  for (const auto& [type, members] : packed) pack_together(test, members, target, all);
  return all;
}

std::optional<Arrangement> arrange_output(const Case& test, std::size_t output, const Tensor& blank,
                                          const Declaration& target) {
  const auto view = test.layout.output_views.find(output);
  const std::uint64_t cells = element_count(blank.shape);
  if (!target.strided_outputs || view == test.layout.output_views.end() || test.request.window ||
      cells == 0 || cells > kMaxElements)
    return std::nullopt;
  Arrangement placed = arranged_alone(blank, view->second, target);
  return placed.elements > kMaxElements ? std::nullopt : std::optional(std::move(placed));
}

const Declaration& taking_every_view() {
  static const Declaration kDeclaration{
      .strided = true, .negative_strides = true, .overlapping = true, .strided_outputs = true};
  return kDeclaration;
}

}  // namespace tensorlaws
