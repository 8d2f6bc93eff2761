#include "engine/generate/program_sizes.h"

#include <algorithm>

#include "engine/generate/fit.h"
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
  Dims sizes = Sizes(choices, scale, *focus.target).draw_named(described.dimensions);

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
