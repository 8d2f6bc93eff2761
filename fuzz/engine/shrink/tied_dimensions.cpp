// The dimensions of a built-in op's request, as the oracle reveals them.
#include <algorithm>
#include <set>

#include "engine/shrink/cuts.h"
#include "engine/shrink/together.h"
#include "engine/spec/spec.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// Indices stay inside their axis, and a window stays as far from the output's end.
bool resize_tied(Request& request, const ShapeGenerators& generators,
                 const std::vector<Tied>& dimensions, const Dims& sizes, bool keeps_end) {
  const std::uint64_t cells_before = cell_count(*specify(request));
  Request resized = request;
  const auto shapes = all_shapes(resized);
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    for (const auto& [shape, position] : dimensions[at]) (*shapes[shape])[position] = sizes[at];
  }
  const std::optional<std::size_t> axis = axis_of(resized);
  for (std::size_t at = 0; at < resized.inputs.size(); ++at) {
    Input& input = resized.inputs[at];
    input = cropped(request.inputs[at], Dims(input.shape), keeps_end);
    if (is_float(input.type) || !axis) continue;
    for (std::int64_t& index : input.indices())
      index %= std::max(operand_shape(resized)[*axis], 1U);
  }
  generators.refit(resized);
  resized.large = true;
  const Specification specified = specify(resized);
  if (!specified) return false;
  const std::uint64_t cells = cell_count(*specified);
  resized.large = request.large || cells > oracle::shape::kProvedCapacity;
  if (std::optional<Window>& window = resized.window) {
    window->base = oracle::nat::sub(window->base + cells, cells_before);
    window->count = oracle::nat::sub(window->count + cells, cells_before);
  }
  request = std::move(resized);
  return true;
}

}  // namespace

Movable tied_dimensions(const Search& search) {
  const Request& request = search.best().request;
  if (search.is_refused()) return {};
  std::set<std::uint32_t> all_sizes;
  for (const Dims* shape : all_shapes(request)) all_sizes.insert(shape->begin(), shape->end());
  std::vector<Tied> dimensions;
  Dims sizes;
  std::set<Axis> taken;
  for (const std::uint32_t size : all_sizes) {
    std::vector<Tied> sets = size < 2 ? std::vector<Tied>{} : tied_sets(request, size, size, false);
    // An axis of size 2 can always be cut alone, since it then broadcasts.
    if (size > 2) std::ranges::reverse(sets);
    for (const Tied& tied : sets) {
      const auto is_taken = [&](const Axis& axis) { return taken.contains(axis); };
      if (std::ranges::any_of(tied, is_taken) || !can_cut(request, search.shapes(), tied, size))
        continue;
      taken.insert(tied.begin(), tied.end());
      dimensions.push_back(tied);
      sizes.push_back(size);
    }
  }
  return {sizes, [&search, dimensions](const Dims& wanted, bool keeps_end) -> std::optional<Case> {
            Case candidate = search.best();
            if (!resize_tied(candidate.request, search.shapes(), dimensions, wanted, keeps_end))
              return std::nullopt;
            return candidate;
          }};
}

}  // namespace tensorlaws
