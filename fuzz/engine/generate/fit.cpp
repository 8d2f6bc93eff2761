#include "engine/generate/fit.h"

#include <algorithm>
#include <cmath>

#include "engine/generate/draft.h"
#include "engine/generate/size_classes.h"
#include "engine/spec/program/program_op.h"

namespace tensorlaws {
namespace {

Load load_of(const Program& program) {
  Load load{.cost = program.cost()};
  const auto add = [&](const Step& step) {
    load.elements = std::max(load.elements, static_cast<double>(element_count(step.shape)));
  };
  std::ranges::for_each(program.inputs(), add);
  for (const ProgramOutput& output : program.outputs) add(program.steps[output.step]);
  return load;
}

std::optional<Shaped> shape_program(Choices& choices, const Op& op, Dims sizes) {
  constexpr int kTries = 8;
  for (int tries = 0; tries < kTries; ++tries) {
    const std::expected<Request, std::string> request = blank_request(op, sizes);
    if (request) return Shaped{op, sizes, {}, load_of(*request->program)};
    if (request.error().contains("too large"))
      return Shaped{op, sizes, {}, {.cost = std::ldexp(1, kMaxCostLog2 + 1)}};
    if (sizes.empty()) break;
    repair(choices, op->reference()->description(), sizes);
  }
  return std::nullopt;
}

}  // namespace

std::vector<Dimension> dimensions_of(const Spec& op, const Declaration& target) {
  if (op.reference() != nullptr) return op.reference()->description().dimensions;
  std::vector<Dimension> dimensions = target.usage.dimensions_of(op);
  for (Dimension& dimension : dimensions) {
    // Any other may stand for several axes or for none, so only its draft can keep to the limits.
    const bool is_axis =
        target.usage.has_inputs() && !target.usage.text().sizes.contains(dimension.name);
    if (is_axis)
      dimension = {dimension.name,
                   {},
                   target.limits.least_size(),
                   saturated(target.limits.max_extent),
                   saturated(target.limits.multiple_of)};
    dimension.most = std::max(dimension.most, dimension.least);
  }
  return dimensions;
}

bool halve_largest(std::span<const Dimension> dimensions, Dims& sizes, const Dims& floors) {
  std::optional<std::size_t> largest;
  std::uint32_t halved = 0;
  for (std::size_t at = 0; at < sizes.size(); ++at) {
    const std::uint32_t size = sizes[at];
    const std::uint32_t half =
        dimensions[at].at_most(size >= 64 ? size / 32 * 16 + size % 16 : size / 2);
    const std::uint32_t floor = floors.empty() ? 0 : floors[at];
    const bool leaves_class = floor > 1 && class_of_size(floor) == class_of_size(size) &&
                              class_of_size(half) != class_of_size(size);
    if (half >= size || half < floor || leaves_class || (largest && size <= sizes[*largest]))
      continue;
    largest = at;
    halved = half;
  }
  if (largest) sizes[*largest] = halved;
  return largest.has_value();
}

void repair(Choices& choices, const Reference::Description& described, Dims& sizes) {
  const std::size_t at = choices.below(sizes.size());
  const std::uint32_t example = described.example[at];
  const std::uint32_t unit = std::max(example, 1U);
  sizes[at] = described.dimensions[at].at_most(choices.pick<std::uint32_t>(
      {example, sizes[at] + example, (sizes[at] + unit - 1) / unit * unit, choices.pick(sizes)}));
}

std::optional<Shaped> Shaper::shape(const Dims& sizes) const {
  PlannedChoices choices = choices_;
  if (op_->reference() != nullptr) return shape_program(choices, op_, sizes);
  std::optional<Draft> draft = draft_of_sizes(choices, op_, sizes, focus_);
  if (!draft) return std::nullopt;
  std::optional<Dims> measured =
      focus_.target->usage.sizes_in(hollow_request(op_, *draft, *focus_.target));
  const Load load{static_cast<double>(largest_tensor(*draft)), products_of(*op_, *draft)};
  return Shaped{op_, measured.value_or(sizes), *std::move(draft), load};
}

std::optional<Shaped> Shaper::halve_to(const Load& budget, Dims& sizes, const Dims& floors) const {
  while (true) {
    std::optional<Shaped> shaped = shape(sizes);
    if (!shaped || shaped->load.share_of(budget) <= 1 || !halve_largest(dimensions_, sizes, floors))
      return shaped;
    // Halving a size may quarter the load. Each further trace would take a millisecond or more.
    for (int quarters = std::ilogb(shaped->load.share_of(budget)) / 2; quarters > 0; --quarters)
      halve_largest(dimensions_, sizes, floors);
  }
}

std::optional<Shaped> Shaper::fit_to(const Load& budget, Dims sizes, const Dims& floors) const {
  const auto fits = [&](const std::optional<Shaped>& shaped) {
    return shaped && shaped->load.share_of(budget) <= 1;
  };
  std::optional<Shaped> shaped = halve_to(budget, sizes, floors);
  for (const std::uint32_t tails : {16, 1}) {
    if (!shaped || fits(shaped)) break;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      const std::uint32_t low =
          dimensions_[at].at_least(floors[at] + (floors[at] < 64 ? 0 : sizes[at] % tails));
      sizes[at] = std::min(sizes[at], low);
    }
    shaped = shape(sizes);
  }
  return fits(shaped) ? shaped : std::nullopt;
}

}  // namespace tensorlaws
