#include "engine/shrink/cuts.h"

#include <algorithm>

#include "engine/shrink/search.h"
#include "engine/spec/spec.h"

namespace tensorlaws {
namespace {

void cut_input(Input& input, std::size_t axis, const Cut& cut) {
  const std::uint64_t count = element_count(input.shape);
  const std::uint64_t size = input.shape[axis];
  const std::uint64_t inner = element_count(
      Dims(input.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, input.shape.end()));
  input.shape[axis] -= cut.to - cut.from;
  if (input.seeded) return;
  if (input.size() != count) {  // A miscounted input stays miscounted.
    input.resize(input.size() > count ? element_count(input.shape) + 1 : 0);
    return;
  }
  const std::size_t slice = inner * size_of(input.type);
  std::vector<std::byte> kept;
  for (std::size_t line = 0; line < input.bytes.size(); line += size * slice) {
    const std::byte* first = &input.bytes[line];
    kept.insert(kept.end(), first, first + cut.from * slice);
    kept.insert(kept.end(), first + cut.to * slice, first + size * slice);
  }
  input.bytes = std::move(kept);
}

}  // namespace

void cut_tied(Request& request, const Tied& tied, const Cut& cut) {
  const auto shapes = all_shapes(request);
  for (const auto& [shape, position] : tied) {
    if (shape < request.inputs.size()) {
      cut_input(request.inputs[shape], position, cut);
    } else {
      (*shapes[shape])[position] -= cut.to - cut.from;
    }
  }
}

void follow_cut(Request& request, const Cut& cut) {
  for (Input& input : request.inputs) {
    if (is_float(input.type)) continue;
    for (std::int64_t& index : input.indices()) {
      if (index < cut.from) continue;
      index = index >= cut.to ? index - (cut.to - cut.from) : 0;
    }
  }
}

bool can_cut(const Request& request, const ShapeGenerators& shapes, const Tied& tied,
             std::uint32_t size) {
  const Specification before = specify(request);
  if (!before) return true;
  Request candidate = request;
  const Cut cut{size - 1, size};
  cut_tied(candidate, tied, cut);
  follow_cut(candidate, cut);
  shapes.refit(candidate);
  return specify(candidate).has_value();
}

Input cropped(Input input, const Dims& shape, bool keeps_end) {
  if (input.shape == shape) return input;
  if (input.seeded && element_count(shape) > kMostListedElements)
    return {input.type, shape, *input.seeded};
  expand(input);
  Input other(input.type, shape);
  other.resize(element_count(shape));
  if (input.size() == 0) return other;
  const Strides strides = contiguous_strides(input.shape);
  for (std::uint64_t at = 0; at < other.size(); ++at) {
    std::uint64_t source = 0;
    for (std::uint64_t axis = strides.size(), rest = at; axis-- > 0; rest /= shape[axis]) {
      const std::uint32_t size = input.shape[axis];
      const std::uint32_t skipped = keeps_end ? size - std::min(size, shape[axis]) : 0;
      source += (rest % shape[axis] + skipped) % size * strides[axis];
    }
    other.elements().set(at, input.elements()[source]);
  }
  return other;
}

}  // namespace tensorlaws
