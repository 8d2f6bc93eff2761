#include "engine/generate/program_sizes.h"

#include <algorithm>

#include "engine/spec/program/program_op.h"

namespace tensorlaws {
namespace {

/// For each scale up to `AllAxesLarge`, the most that a case may cost the evaluator.
constexpr std::array kMostCost{0x1p13, 0x1p15, 0x1p18, 0x1p21, 0x1p21, 0x1p23};
/// Where even the example costs more, as with a module's fixed weights: how many times its cost.
constexpr std::array kMostGrowth{2.0, 2.0, 4.0, 8.0, 8.0, 16.0};
/// And how much more in all, which is about a second.
constexpr double kMostAddedCost = 0x1p26;

constexpr int kMostTries = 12;

/// A drawn size as one that the dimension may have. Tiles keep their borders where the range has
/// every size, and a range in large steps still gets a few of those.
std::uint32_t fitted(Choices& choices, const Dimension& dimension, std::uint32_t size) {
  if (!dimension.listed.empty()) return choices.pick(dimension.listed);
  const bool is_long = size >= 4 * dimension.step && size >= dimension.least;
  const std::uint64_t number = is_long ? (size - dimension.least) / dimension.step
                                       : (size - 1) / std::min(dimension.step, 4U) % 4;
  return dimension.size(number % dimension.choices());
}

/// Halves the largest size that can be smaller. Its remainder by 16 stays, and with it its tail.
bool halve_largest(std::span<const Dimension> dimensions, Dims& sizes) {
  std::optional<std::size_t> largest;
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    if (dimensions[at].number_of(sizes[at]) > 0 && (!largest || sizes[at] > sizes[*largest]))
      largest = at;
  }
  if (!largest) return false;
  std::uint32_t& size = sizes[*largest];
  size = dimensions[*largest].size(
      dimensions[*largest].number_of(size >= 64 ? size / 32 * 16 + size % 16 : size / 2));
  return true;
}

/// References reject sizes that are odd, too short for a window, or unlike another.
void repair(Choices& choices, const Reference::Description& described, Dims& sizes) {
  const std::size_t at = choices.below(sizes.size());
  const std::uint32_t example = described.example[at];
  const std::uint32_t unit = std::max(example, 1U);
  const auto wanted = choices.pick<std::uint32_t>(
      {example, sizes[at] + example, (sizes[at] + unit - 1) / unit * unit, choices.pick(sizes)});
  sizes[at] = described.dimensions[at].size(described.dimensions[at].number_of(wanted));
}

}  // namespace

Request draw_program(Choices& choices, const Op& op, const Focus& focus) {
  const Reference::Description& described = op->reference()->description();
  Request example = blank_request(op, described.example).value();
  if (described.dimensions.empty()) return example;
  choices.begin(Part::Scale);
  const Scale scale =
      std::min(static_cast<Scale>(choices.weighted({22, 30, 28, 7, 10, 3})), focus.largest);
  const double most_cost =
      std::max(kMostCost[std::to_underlying(scale)],
               std::min(kMostGrowth[std::to_underlying(scale)] * example.program->cost(),
                        example.program->cost() + kMostAddedCost));
  choices.begin(Part::Shapes);
  const std::size_t count = described.dimensions.size();
  Dims sizes = Sizes(choices, scale, *focus.target).draw(count, count - 1);
  for (std::size_t at = 0; at < count; ++at)
    sizes[at] = fitted(choices, described.dimensions[at], sizes[at]);

  for (int tries = 0; tries < kMostTries; ++tries) {
    std::expected<Request, std::string> request = blank_request(op, sizes);
    if (!request) {
      repair(choices, described, sizes);
      continue;
    }
    const double cost = request->program->cost();
    if (cost <= most_cost || !halve_largest(described.dimensions, sizes))
      return *std::move(request);
    // Halving a size often quarters the cost. Each further trace would take a millisecond or more.
    for (int quarters = std::ilogb(cost / most_cost) / 2; quarters > 0; --quarters)
      halve_largest(described.dimensions, sizes);
  }
  return example;
}

}  // namespace tensorlaws
