#include "engine/generate/every_value.h"

#include <algorithm>

#include "engine/generate/data.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// A shape within the limits that has about `count` elements, or as many as they admit.
Dims shape_for(std::uint64_t count, const Declaration& target) {
  const Limits& limits = target.limits;
  const std::uint64_t unit = limits.multiple_of;
  const std::uint64_t least =
      (std::max<std::uint64_t>(limits.min_extent, 1) + unit - 1) / unit * unit;
  Dims shape(std::clamp<std::uint64_t>(2, limits.min_rank, limits.max_rank), saturated(least));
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

}  // namespace

std::vector<Case> every_value_cases(const Op& op, const ShapeGenerators& shapes,
                                    const Declaration& target) {
  const DType type = target.types.input(0);
  if (!shapes.is_unary(*op) || !is_narrow(type)) return {};
  const std::uint64_t count = std::uint64_t{1} << (8 * size_of(type));
  const Dims shape = shape_for(count, target);
  if (!target.takes_shape(shape, false) || element_count(shape) > kMaxDrawnElements) return {};
  std::vector<Case> cases;
  for (std::uint64_t first = 0; first < count; first += element_count(shape)) {
    Request request = target.types.blank_request(op);
    for (Input& input : request.inputs)
      input = {input.type, shape, Seeded{std::string(kEveryFunction), first}};
    request.large = element_count(shape) > oracle::shape::kProvedCapacity;
    bound_values(target.values, request);
    cases.push_back({std::move(request)});
  }
  return cases;
}

}  // namespace tensorlaws
