#include "engine/generate/every_value.h"

#include <algorithm>

#include "engine/generate/data.h"
#include "engine/generate/draft.h"
#include "engine/generate/fit.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// A shape within the limits that has about `count` elements, or as many as they admit.
Dims shape_for(std::uint64_t count, const Declaration& target) {
  const Limits& limits = target.limits;
  Dims shape(std::clamp<std::uint64_t>(2, limits.min_rank, limits.max_rank), limits.least_size());
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
    while (element_count(shape) < count) {
      *size *= 2;
      if (target.takes_shape(shape, false)) continue;
      *size /= 2;
      break;
    }
  }
  return shape;
}

Dims shape_in_usage(const Op& op, std::uint64_t count, const ShapeGenerators& shapes,
                    const Declaration& target) {
  const Focus focus{.shapes = &shapes, .target = &target};
  const Shaper shaper(op, focus, {0, 0, {}});
  Dims sizes;
  for (const Dimension& dimension : shaper.dimensions()) sizes.push_back(dimension.at_most(256));
  const std::optional<Shaped> shaped =
      shaper.halve_to({static_cast<double>(count), 1, 1}, sizes, {});
  return shaped ? shaped->draft.output : Dims{};
}

}  // namespace

std::vector<Case> every_value_cases(const Op& op, const ShapeGenerators& shapes,
                                    const Declaration& target) {
  const DType type = target.types.input(0);
  if (!shapes.is_unary(*op) || !is_narrow(type)) return {};
  const std::uint64_t count = std::uint64_t{1} << (8 * size_of(type));
  const Dims shape =
      target.usage.empty() ? shape_for(count, target) : shape_in_usage(op, count, shapes, target);
  const bool is_taken = target.takes_shape(shape, false) &&
                        target.usage.sizes_in(hollow_request(op, {{shape, shape}}, target));
  if (!is_taken || element_count(shape) > kMaxDrawnElements) return {};
  std::vector<Case> cases;
  for (std::uint64_t first = 0; first < count; first += element_count(shape)) {
    Request request = target.types.blank_request(op);
    for (Input& input : request.inputs)
      input = {input.type, shape, Seeded{std::string(kEveryFunction), first}};
    request.high_rank = shape.size() > oracle::shape::kProvedRank;
    request.large = element_count(shape) > oracle::shape::kProvedCapacity;
    bound_values(target.values, request);
    cases.push_back({std::move(request)});
  }
  return cases;
}

}  // namespace tensorlaws
