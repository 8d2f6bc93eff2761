// How drawn sizes become ranks and shapes that the target takes.
#include <algorithm>
#include <cmath>

#include "engine/generate/fit.h"
#include "engine/generate/sizes.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// A drawn size as one that the dimension may have. Tiles keep their borders where the range has
/// every size, and a range in large steps still gets a few of those.
std::uint32_t fitted(Choices& choices, const Dimension& dimension, std::uint32_t size) {
  if (!dimension.listed.empty()) return choices.pick(dimension.listed);
  const bool is_long = size >= 4 * dimension.step && size >= dimension.least;
  const std::uint64_t number = is_long ? (size - dimension.least) / dimension.step
                                       : (size - 1) / std::min(dimension.step, 4U) % 4;
  return dimension.size(number % dimension.choices());
}

/// The least rank that has this axis.
std::size_t rank_for(std::int64_t axis) {
  return std::min<std::uint64_t>(axis < 0 ? -(axis + 1) : axis, UINT16_MAX) + 1;
}

}  // namespace

bool Sizes::follow_usage(const Spec& op) {
  const Usage& usage = target_.usage;
  if (usage.empty()) return true;
  const std::vector<Dimension> dimensions = dimensions_of(op, target_);
  if (!usage.has_inputs() && !usage.sizes().empty()) restricted_ = dimensions;
  const Dims named = !usage.has_inputs() ? Dims{} : planned_ ? *planned_ : draw_named(dimensions);
  std::optional<Given> given = usage.given(op, named);
  given_ = given.value_or(Given{});
  return given.has_value();
}

bool Sizes::needs(std::size_t dimension) const {
  if (planned_) return dimension < planned_->size() && (*planned_)[dimension] > 1;
  return dimension < restricted_.size() && restricted_[dimension].at_most(1) != 1;
}

/// Where every axis must be long, a high rank would make even the least case large.
std::size_t Sizes::most_rank() const {
  const double most_elements = std::min(0x1p18, static_cast<double>(target_.limits.max_elements));
  std::size_t rank = target_.most_rank();
  while (rank > target_.limits.min_rank &&
         std::pow(target_.limits.least_size(), rank) > most_elements)
    --rank;
  return rank;
}

std::size_t Sizes::draw_rank(std::initializer_list<unsigned> weights, std::size_t least) {
  constexpr std::size_t kProved = oracle::shape::kProvedRank;
  const bool is_high =
      choices_.level(Aspect::Rank, {2, target_.most_rank() > kProved ? 1U : 0U}) == 1;
  least = std::min(std::max<std::size_t>(least, target_.limits.min_rank), target_.most_rank());
  const std::size_t most = std::max(most_rank(), least);
  if (least > kProved || (is_high && most > kProved))
    return choices_.between(std::max(least, kProved + 1), most);
  std::vector<unsigned> allowed(weights);
  allowed.resize(std::min(allowed.size(), most + 1));
  std::fill_n(allowed.begin(), std::min(least, allowed.size()), 0);
  return std::ranges::max(allowed) > 0 ? choices_.weighted(allowed) : least;
}

std::size_t Sizes::draw_grid_rank(std::initializer_list<unsigned> weights) {
  if (has_shapes()) return given_.shapes.front().size();
  std::size_t least = needs(0) ? 3 : needs(1) ? 2 : needs(2) ? 1 : 0;
  for (const char* name : {"dim0", "dim1"}) {
    if (const auto axis = fixed<std::int64_t>(name)) least = std::max(least, rank_for(*axis));
  }
  for (const std::int64_t axis : fixed<Integers>("axes").value_or(Integers{}))
    least = std::max(least, rank_for(axis));
  return draw_rank(weights, least);
}

Along Sizes::draw_along(std::initializer_list<unsigned> weights, std::size_t inner,
                        std::optional<std::size_t> rank) {
  const std::optional<std::int64_t> dim = fixed<std::int64_t>("dim");
  const std::size_t before = !rank && needs(0) ? 1 : 0;
  const std::size_t after = !rank && needs(inner) ? 1 : 0;
  if (!rank)
    rank =
        draw_rank(weights, dim ? rank_for(*dim) + (*dim < 0 ? before : after) : 1 + before + after);
  const std::size_t last = std::max<std::size_t>(*rank, 1) - 1;
  if (dim) return {last + 1, std::min<std::size_t>(*dim < 0 ? *dim + last + 1 : *dim, last)};
  const std::size_t most = last - std::min(after, last);
  return {last + 1, choices_.one_in(4) ? most : choices_.between(std::min(before, most), most)};
}

std::uint32_t Sizes::nearest(std::uint32_t size) const {
  const Limits& limits = target_.limits;
  const std::uint32_t least = limits.least_size();
  return Dimension{
      "", {}, least, std::max(saturated(limits.max_extent), least), saturated(limits.multiple_of)}
      .at_most(size);
}

/// Makes the product of these axes `size`, or as near as the limits allow.
void Sizes::share_out(std::uint32_t size, const std::vector<std::size_t>& axes, Dims& sizes) {
  const std::size_t lead = choices_.pick(axes);
  for (const std::size_t axis : axes) {
    if (axis == lead) continue;
    Dims factors{target_.limits.least_size()};
    for (std::uint32_t factor = factors.front() + 1; factor <= 16 && factor <= size; ++factor) {
      if (size % factor == 0 && nearest(factor) == factor && (factor < size || axes.size() > 2))
        factors.insert(factors.end(), 2, factor);
    }
    sizes[axis] = choices_.pick(factors);
    size /= sizes[axis];
  }
  sizes[lead] = nearest(size);
}

Dims Sizes::draw_axes(const std::vector<std::size_t>& dimensions,
                      std::optional<std::size_t> main_axis) {
  Dims sizes = planned_ ? Dims(dimensions.size(), 1) : draw_by_scale(dimensions.size(), main_axis);
  for (std::uint32_t& size : sizes) size = within_limits(size);
  const std::size_t count = planned_ ? planned_->size() : restricted_.size();
  for (std::size_t dimension = 0; dimension < count; ++dimension) {
    std::vector<std::size_t> axes;
    Dims drawn;
    for (std::size_t axis = 0; axis < dimensions.size(); ++axis) {
      if (dimensions[axis] != dimension) continue;
      axes.push_back(axis);
      drawn.push_back(sizes[axis]);
    }
    if (axes.empty()) continue;
    if (planned_) {
      share_out((*planned_)[dimension], axes, sizes);
    } else if (target_.usage.text().sizes.contains(restricted_[dimension].name)) {
      share_out(
          fitted(choices_, restricted_[dimension], std::max(saturated(element_count(drawn)), 1U)),
          axes, sizes);
    }
  }
  return sizes;
}

Dims Sizes::draw(std::size_t count, std::optional<std::size_t> main_axis) {
  if (has_shapes()) return given_.shapes.front();
  std::vector<std::size_t> dimensions(count);
  for (std::size_t back = 0; back < std::min<std::size_t>(count, 2); ++back)
    dimensions[count - 1 - back] = 2 - back;
  return draw_axes(dimensions, main_axis);
}

Dims Sizes::draw_without_ones(std::size_t count, std::optional<std::size_t> main_axis) {
  Dims drawn = draw(count, main_axis);
  if (is_free() && count > 2 && scale_ <= Scale::Medium && choices_.one_in(2)) {
    std::ranges::replace(drawn, 1U, within_limits(2));
  }
  return drawn;
}

Dims Sizes::draw_named(std::span<const Dimension> dimensions) {
  Dims sizes = draw_by_scale(dimensions.size(), dimensions.size() - 1);
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    const bool stays_empty = sizes[at] == 0 && dimensions[at].size(0) == 0;
    if (!stays_empty) sizes[at] = fitted(choices_, dimensions[at], std::max(sizes[at], 1U));
  }
  return sizes;
}

std::int64_t Sizes::maybe_negative_axis(std::size_t axis, std::size_t rank) {
  return static_cast<std::int64_t>(axis -
                                   (choices_.one_in(3) ? std::max<std::size_t>(rank, 1) : 0));
}

std::pair<Dims, Dims> Sizes::broadcast_pair(const Dims& output, std::size_t other_axes) {
  std::pair pair(output, output);
  enum class Pattern : std::uint8_t { Same, OneValue, EachAxis, OneAxisKept, OneAxisLost, Outer };
  const auto pattern = static_cast<Pattern>(choices_.level(Aspect::Form, {3, 3, 6, 2, 1, 2}));
  Dims& smaller = choices_.one_in(2) ? pair.first : pair.second;
  const std::size_t special = choices_.below(std::max<std::size_t>(output.size(), 1));
  for (std::size_t axis = 0; axis < output.size(); ++axis) {
    // A bias varies along one axis, and a mean along all but one.
    if (pattern == Pattern::OneValue || (pattern == Pattern::OneAxisKept && axis != special) ||
        (pattern == Pattern::OneAxisLost && axis == special)) {
      smaller[axis] = 1;
    }
    const std::size_t stretched = pattern == Pattern::EachAxis ? choices_.below(3)
                                  : pattern == Pattern::Outer  ? 1 + (axis + special) % 2
                                                               : 0;
    if (stretched == 1) pair.first[axis] = 1;
    if (stretched == 2) pair.second[axis] = 1;
  }
  // Only one side may lose its leading ones, or the output would lose them too.
  const auto leading_ones = [](const Dims& shape) -> std::size_t {
    return std::ranges::find_if(shape, [](std::uint32_t n) { return n != 1; }) - shape.begin();
  };
  Dims& shorter = leading_ones(pair.first) > leading_ones(pair.second) ? pair.first : pair.second;
  const std::size_t ones = std::min(
      leading_ones(shorter), oracle::nat::sub(output.size() + other_axes, target_.limits.min_rank));
  const std::size_t kept = choices_.one_in(2) ? choices_.below(ones + 1) : 0;
  shorter.erase(shorter.begin(), shorter.begin() + static_cast<std::ptrdiff_t>(ones - kept));
  // Where no axis may have the size 1, an operand can only lack axes.
  for (Dims* side : {&pair.first, &pair.second}) {
    if (nearest(1) != 1) std::copy_n(output.rbegin(), side->size(), side->rbegin());
  }
  return pair;
}

}  // namespace tensorlaws
