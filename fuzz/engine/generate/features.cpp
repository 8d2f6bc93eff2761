#include "engine/generate/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>

#include "engine/spec/spec.h"
#include "engine/support/text.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

using std::uint64_t;

constexpr uint64_t kWidestVector = 16;
constexpr std::size_t kMostElementsSeen = 1 << 10;

class Features {
 public:
  void add(std::string_view scope, std::string_view what, std::initializer_list<uint64_t> numbers) {
    uint64_t hash = random_bits(fingerprint(scope), fingerprint(what));
    for (const uint64_t number : numbers) hash = random_bits(hash, number);
    hashes.push_back(hash);
  }

  std::vector<uint64_t> hashes;
};

/// A bit for each axis that is 1, behind a bit that marks the rank.
uint64_t unit_axes_of(const Dims& shape) {
  uint64_t pattern = 1;
  for (const std::uint32_t size : shape) pattern = pattern * 2 + (size == 1 ? 1 : 0);
  return pattern;
}

uint64_t sign_and_class_of(Element element) {
  const float value = element.as_float();
  return static_cast<uint64_t>(is_subnormal(value, element.type) ? FP_SUBNORMAL
                                                                 : std::fpclassify(value)) *
             2 +
         (bits_of(value) >> 31U);
}

void add_data(Features& features, std::string_view op, uint64_t input, Elements values) {
  uint64_t classes = 0;
  for (uint64_t at = 0; at < std::min(values.size(), kMostElementsSeen); ++at) {
    classes |= uint64_t{1} << sign_and_class_of(values[at]) % 64;
  }
  for (; classes != 0; classes &= classes - 1) {
    features.add(op, "class", {input, static_cast<uint64_t>(std::countr_zero(classes))});
  }
}

void add_data(Features& features, std::string_view op, uint64_t input,
              std::span<const std::int64_t> indices) {
  if (indices.empty()) return;
  const auto seen = indices.first(std::min(indices.size(), kMostElementsSeen));
  features.add(
      op, "order",
      {input, std::ranges::is_sorted(seen), std::ranges::adjacent_find(seen) != seen.end()});
  features.add(op, "index", {static_cast<uint64_t>(depth_for(std::ranges::max(seen)))});
}

void add_schedule(Features& features, const Case& test, uint64_t cells) {
  const Request& request = test.request;
  const std::string_view family = request.op->signature().family;
  const auto& [splits, threads, twice, callers] = test.schedule;
  const auto& [views, offsets, fence, poison, shared, output_views] = test.layout;
  const Window window = request.window.value_or(Window{depth_for(cells), cells, 0});
  if (splits) {
    const auto depth = static_cast<uint64_t>(std::min(*splits, window.depth));
    features.add(request.op->name(), "splits", {depth});
    features.add(family, "piece",
                 {window.depth - depth, static_cast<uint64_t>(threads.value_or(0))});
  }
  features.add(family, "layout",
               {static_cast<uint64_t>(test.layout.offset_of(0)) % kWidestVector,
                std::to_underlying(fence), test.after.size()});
  features.add(family, "buffers",
               {offsets.size(), std::to_underlying(poison), shared, twice, callers > 1,
                output_views.size()});
  for (const auto& [input, view] : views) {
    const auto& [axes, step, pad, repeats, pitch, per_axis, hop, packed] = view;
    features.add(family, "view", {std::to_underlying(axes), step > 1, pad > 0, repeats, pitch > 1});
    features.add(family, "strides",
                 {per_axis.size(), std::ranges::any_of(per_axis, &AxisView::flipped), hop > 0,
                  packed.has_value()});
  }
  if (!request.window) return;
  features.add(family, "base", {window.base % kWidestVector});
  features.add(family, "reach", {static_cast<uint64_t>(depth_for(window.base)) / 4});
  if (window.count < window.base + window.slots()) {
    features.add(family, "count", {window.count % kWidestVector, window.count <= window.base});
  }
}

}  // namespace

std::vector<uint64_t> features_of(const Case& test) {
  const Request& request = test.request;
  const std::string_view op = request.op->name();
  const std::string_view family = request.op->signature().family;
  const Specification specified = specify(request);
  // Only the first and the last input are considered.
  const Dims first = request.inputs.empty() ? Dims{} : request.inputs.front().shape;
  const Dims last = request.inputs.empty() ? Dims{} : request.inputs.back().shape;
  Features features;
  if (!specified) {
    const uint64_t refusal = std::to_underlying(specified.error());
    features.add(op, "refusal", {refusal});
    features.add(family, "ranks", {refusal, first.size(), last.size()});
    return features.hashes;
  }
  const auto add_length = [&](std::string_view what, uint64_t length) {
    features.add(family, what,
                 {length % kWidestVector, std::min<uint64_t>(length / kWidestVector, 2)});
    features.add(family, what, {static_cast<uint64_t>(depth_for(length))});
  };
  const Dims& shape = specified->front().shape;
  add_length("last axis", shape.empty() ? 1 : shape.back());
  add_length("axis before", shape.size() < 2 ? 1 : shape[shape.size() - 2]);
  add_length("terms", specified->front().steps_per_cell);
  features.add(family, "pattern", {unit_axes_of(first), unit_axes_of(last)});
  for (uint64_t at = 0; at < request.inputs.size(); ++at) {
    if (is_float(request.inputs[at].type)) {
      add_data(features, op, at, request.inputs[at].elements());
    } else {
      add_data(features, op, at, request.indices(at));
    }
  }
  add_schedule(features, test, element_count(shape));
  return features.hashes;
}

}  // namespace tensorlaws
