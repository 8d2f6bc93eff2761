#include "generate/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <utility>

#include "case/seeded.h"
#include "case/word.h"
#include "ops/op.h"
#include "support/text.h"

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
uint64_t pattern_of(const Dims& shape) {
  uint64_t pattern = 1;
  for (const std::uint32_t extent : shape) pattern = pattern * 2 + (extent == 1 ? 1 : 0);
  return pattern;
}

uint64_t class_of(float word) {
  return static_cast<uint64_t>(std::fpclassify(word)) * 2 + (bits_of(word) >> 31U);
}

void add_data(Features& features, std::string_view op, uint64_t input, const Values& values) {
  uint64_t classes = 0;
  for (const float word : std::span(values).first(std::min(values.size(), kMostElementsSeen))) {
    classes |= uint64_t{1} << class_of(word) % 64;
  }
  for (; classes != 0; classes &= classes - 1) {
    features.add(op, "word", {input, static_cast<uint64_t>(std::countr_zero(classes))});
  }
}

void add_data(Features& features, std::string_view op, uint64_t input, const Entries& entries) {
  if (entries.empty()) return;
  const auto seen = std::span(entries).first(std::min(entries.size(), kMostElementsSeen));
  features.add(
      op, "order",
      {input, std::ranges::is_sorted(seen), std::ranges::adjacent_find(seen) != seen.end()});
  features.add(op, "entry", {static_cast<uint64_t>(depth_for(std::ranges::max(seen)))});
}

void add_schedule(Features& features, const Case& request, uint64_t cells) {
  const std::string_view family = request.op->signature().family;
  const auto& [splits, threads, offsets, fence, poison, shared, twice] = request.schedule;
  const Window window = request.window.value_or(Window{depth_for(cells), cells, 0});
  if (splits) {
    const auto depth = static_cast<uint64_t>(std::min(*splits, window.depth));
    features.add(request.op->name(), "splits", {depth});
    features.add(family, "piece",
                 {window.depth - depth, static_cast<uint64_t>(threads.value_or(0))});
  }
  features.add(family, "layout",
               {static_cast<uint64_t>(request.schedule.offset_of(0)) % kWidestVector,
                std::to_underlying(fence), request.after.size()});
  features.add(family, "buffers", {offsets.size(), std::to_underlying(poison), shared, twice});
  for (const Input& input : request.inputs) {
    if (!input.view) continue;
    const auto& [axes, step, pad, repeats, pitch] = *input.view;
    features.add(family, "view", {std::to_underlying(axes), step > 1, pad > 0, repeats, pitch > 1});
  }
  if (!request.window) return;
  features.add(family, "base", {window.base % kWidestVector});
  features.add(family, "reach", {static_cast<uint64_t>(depth_for(window.base)) / 4});
  if (window.count < window.base + window.slots()) {
    features.add(family, "count", {window.count % kWidestVector, window.count <= window.base});
  }
}

}  // namespace

std::vector<uint64_t> features_of(const Case& request) {
  const std::string_view op = request.op->name();
  const std::string_view family = request.op->signature().family;
  const Specification specified = request.op->specify(request);
  Features features;
  if (!specified) {
    const uint64_t refusal = std::to_underlying(specified.error());
    features.add(op, "refusal", {refusal});
    features.add(
        family, "ranks",
        {refusal, request.inputs.front().shape.size(), request.inputs.back().shape.size()});
    return features.hashes;
  }
  const auto add_length = [&](std::string_view what, uint64_t length) {
    features.add(family, what,
                 {length % kWidestVector, std::min<uint64_t>(length / kWidestVector, 2)});
    features.add(family, what, {static_cast<uint64_t>(depth_for(length))});
  };
  const Dims& shape = specified->shape;
  add_length("last axis", shape.empty() ? 1 : shape.back());
  add_length("axis before", shape.size() < 2 ? 1 : shape[shape.size() - 2]);
  add_length("terms", specified->steps_per_cell);
  features.add(family, "pattern",
               {pattern_of(request.inputs.front().shape), pattern_of(request.inputs.back().shape)});
  for (uint64_t at = 0; at < request.inputs.size(); ++at) {
    std::visit([&](const auto& data) { add_data(features, op, at, data); },
               request.inputs[at].data);
  }
  add_schedule(features, request, element_count(shape));
  return features.hashes;
}

}  // namespace tensorlaws
