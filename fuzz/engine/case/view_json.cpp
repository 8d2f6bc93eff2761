#include "engine/case/view_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "engine/case/file.h"
#include "engine/spec/program/program.h"

namespace tensorlaws {
namespace {

void read_per_axis(const Field& field, std::optional<std::size_t> rank, View& view) {
  for (const char* key : {"order", "gaps", "flipped"}) {
    const std::optional<Field> list = field.find(key);
    if (!list) continue;
    rank = rank.value_or(list->size());
    if (*rank > kMaxTensorRank)
      list->fail(fmt::format("this is only for ranks up to {}", kMaxTensorRank));
    if (list->size() != *rank) list->fail(fmt::format("give {} items, one for each axis", *rank));
    view.per_axis = view.axes_at(*rank);
  }
  std::vector<bool> is_named(view.per_axis.size());
  for (std::size_t at = 0; at < view.per_axis.size(); ++at) {
    if (const auto order = field.find("order")) {
      if (field.find("axes")) field.fail("give axes or order, not both");
      const std::size_t axis = order->element(at).natural(0, view.per_axis.size() - 1);
      if (is_named[axis]) order->fail(fmt::format("axis {} is named twice", axis));
      is_named[axis] = true;
      view.per_axis[axis].depth = static_cast<int>(at);
    }
    if (const auto gaps = field.find("gaps"))
      view.per_axis[at].gap = gaps->element(at).small_natural(0, kMaxViewPad);
    if (const auto flipped = field.find("flipped"))
      view.per_axis[at].flipped = flipped->element(at).flag();
  }
}

View read_view(const Field& field, std::optional<std::size_t> rank) {
  View view;
  if (const auto axes = field.find("axes")) {
    view.axes = static_cast<View::Axes>(axes->one_of("order of axes", kAxesNames));
  }
  if (const auto step = field.find("step")) view.step = step->small_natural(1, kMaxViewStep);
  if (const auto pad = field.find("pad")) view.pad = pad->small_natural(0, kMaxViewPad);
  if (const auto pitch = field.find("pitch")) view.pitch = pitch->small_natural(1, kMaxViewPitch);
  read_per_axis(field, rank, view);
  return view;
}

}  // namespace

View read_input_view(const Field& field, const Input& input) {
  field.allow_only(
      {"axes", "step", "pad", "pitch", "repeats", "order", "gaps", "flipped", "hop", "packed"});
  View view = read_view(field, input.shape.size());
  if (depth_for(data_size(input)) > kMaxViewSizeLog2) {
    field.fail(fmt::format("a tensor with a view has a limit of 2^{} elements", kMaxViewSizeLog2));
  }
  if (data_size(input) * view.pitch > kMaxElements) {
    field.fail(fmt::format("the elements times the pitch have a limit of 2^{}", kMaxSizeLog2));
  }
  if (!view.per_axis.empty() && data_size(input) > 0 && size_matches_shape(input) &&
      arranged(input, view).elements > kMaxElements)
    field.fail(fmt::format("the elements and their gaps have a limit of 2^{}", kMaxSizeLog2));
  view.repeats = field.is_set("repeats");
  if (const auto hop = field.find("hop")) view.hop = hop->small_natural(1, 1 << kMaxViewSizeLog2);
  if (const auto packed = field.find("packed"))
    view.packed = packed->small_natural(0, kMaxTensorRank);
  return view;
}

View read_output_view(const Field& field) {
  field.allow_only({"axes", "step", "pad", "pitch", "order", "gaps", "flipped"});
  return read_view(field, std::nullopt);
}

nlohmann::ordered_json view_to_json(View view, std::optional<std::size_t> rank) {
  if (rank && view.per_axis.size() != *rank) view.per_axis.clear();
  auto object = nlohmann::ordered_json::object();
  if (view.axes != View::Axes::Plain && view.per_axis.empty())
    object["axes"] = kAxesNames[std::to_underlying(view.axes)];
  if (view.step != 1) object["step"] = view.step;
  if (view.pad != 0) object["pad"] = view.pad;
  if (view.pitch != 1) object["pitch"] = view.pitch;
  if (view.repeats) object["repeats"] = true;
  if (!view.per_axis.empty()) {
    const std::vector<std::size_t> fastest_first = axes_in_memory(view.per_axis.size(), view);
    object["order"] = std::vector(fastest_first.rbegin(), fastest_first.rend());
  }
  const bool has_gaps = std::ranges::any_of(view.per_axis, &AxisView::gap);
  const bool is_flipped = std::ranges::any_of(view.per_axis, &AxisView::flipped);
  for (const AxisView& axis : view.per_axis) {
    if (has_gaps) object["gaps"].push_back(axis.gap);
    if (is_flipped) object["flipped"].push_back(axis.flipped);
  }
  if (view.hop > 0) object["hop"] = view.hop;
  if (view.packed) object["packed"] = *view.packed;
  return object;
}

}  // namespace tensorlaws
