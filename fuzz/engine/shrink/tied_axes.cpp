#include "engine/shrink/tied_axes.h"

#include <algorithm>
#include <map>
#include <optional>

namespace tensorlaws {
namespace {

constexpr std::size_t kMaxRefusedRank = 6;

/// Enough for every set of three shapes of that rank.
constexpr std::size_t kMostSets = 512;

/// Nothing if there are more than kMostSets.
std::optional<std::vector<Tied>> every_set(const std::vector<Axis>& axes) {
  std::vector<Tied> sets{{}};
  std::size_t before_this_shape = 0;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    if (at == 0 || axes[at].shape != axes[at - 1].shape) before_this_shape = sets.size();
    for (std::size_t set = 0; set < before_this_shape; ++set) {
      sets.emplace_back(Tied(sets[set])).push_back(axes[at]);
    }
    if (sets.size() > kMostSets) return std::nullopt;
  }
  sets.erase(sets.begin());
  return sets;
}

/// Each axis alone, and those at one distance from the front or, as in broadcasting, from the back.
std::vector<Tied> aligned_sets(const Request& request, const std::vector<Axis>& axes) {
  const auto shapes = all_shapes(request);
  std::vector<Tied> sets;
  std::map<std::int64_t, Tied> by_distance;
  for (const Axis& axis : axes) {
    const auto position = static_cast<std::int64_t>(axis.position);
    sets.push_back({axis});
    by_distance[position].push_back(axis);
    by_distance[position - std::ssize(*shapes[axis.shape])].push_back(axis);
  }
  for (auto& [distance, tied] : by_distance) sets.push_back(std::move(tied));
  return sets;
}

}  // namespace

std::vector<Axis> axes_of_size(const Request& request, std::uint32_t least, std::uint32_t most,
                               bool is_refused) {
  std::vector<Axis> axes;
  const auto shapes = all_shapes(request);
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    const Dims& sizes = *shapes[shape];
    const std::size_t rank = is_refused ? std::min(sizes.size(), kMaxRefusedRank) : sizes.size();
    for (std::size_t at = 0; at < rank; ++at) {
      if (least <= sizes[at] && sizes[at] <= most) axes.push_back({shape, at});
    }
  }
  return axes;
}

std::vector<Tied> tied_sets(const Request& request, std::uint32_t least, std::uint32_t most,
                            bool is_refused) {
  const std::vector<Axis> axes = axes_of_size(request, least, most, is_refused);
  std::optional<std::vector<Tied>> every = every_set(axes);
  std::vector<Tied> sets = every ? *std::move(every) : aligned_sets(request, axes);
  std::ranges::sort(sets, std::greater(),
                    [](const Tied& tied) { return std::pair(tied.size(), tied); });
  sets.erase(std::ranges::unique(sets).begin(), sets.end());
  return sets;
}

}  // namespace tensorlaws
