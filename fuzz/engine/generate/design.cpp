#include "engine/generate/design.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/generate/data.h"
#include "shape/shape.h"

namespace tensorlaws {
namespace {

/// Most cases stay near this, as far as their classes allow.
constexpr Load kUsualLoad{0x1p14, 0x1p19, 0x1p16};
/// Enough for two long dimensions, or a product of three.
constexpr Load kMostLoad{kMaxDrawnElements, 0x1.2p30, 0x1p24};
/// A program has more triples than a built-in op, and each of its values costs more.
constexpr Load kTripleLoad{kMostLoad.elements, kMostLoad.products, 0x1p21};
constexpr Load kThinLoad{0x1p19, 0x1p21, 0x1p22};
constexpr Load kLargeLoad{0x1p25, 0x1p31, 0x1p28};
constexpr double kLargeTensor = 0x1p24;

/// The array of triples grows with the cube of this. Further dimensions are drawn at random.
constexpr std::size_t kMostVaried = 10;

}  // namespace

Design::Design(std::vector<Op> ops, const Focus& focus, std::uint64_t seed)
    : ops_(std::move(ops)),
      focus_(focus),
      choices_(seed, 0),
      dimensions_(dimensions_of(*ops_.front(), *focus.target)),
      least_(least_case()),
      covering_([&] {
        std::vector<Covering::Factor> all = factors();
        return Covering(std::move(all), varied_.size(), choices_.below(kSeeds));
      }()) {
  if (least_) list_landmarks();
}

/// Patterns such as "n - 2" have no case at the least sizes, so those may have to grow.
std::optional<Shaped> Design::least_case() {
  const Shaper shaper(ops_.front(), focus_, {choices_.below(kSeeds), 0, {}});
  if (const Reference* reference = ops_.front()->reference())
    return shaper.shape(reference->description().example);
  for (std::uint32_t size = 1; size <= 1 << 12; size *= 2) {
    Dims sizes;
    for (const Dimension& dimension : dimensions_) sizes.push_back(dimension.at_least(size));
    if (std::optional<Shaped> shaped = shaper.shape(sizes)) return shaped;
  }
  return std::nullopt;
}

/// A module's weights or a target's limits may make even the least case large.
Load Design::beside_least(Load budget) const {
  const Load& least = least_->load;
  const Declaration& target = *focus_.target;
  const double growth = std::clamp(budget.cost / 0x1p20, 2.0, 16.0);
  budget.cost = std::max(budget.cost, std::min(growth * least.cost, least.cost + 0x1p26));
  budget.products = std::max(budget.products, 2 * least.products);
  budget.elements = std::max(budget.elements, 2 * least.elements);
  budget.elements = std::min({budget.elements, static_cast<double>(target.limits.max_elements),
                              target.takes_large() ? 0x1p26 : oracle::shape::kProvedCapacity});
  if (ops_.front()->reference() != nullptr)
    budget.elements = std::min<double>(std::max(budget.elements, budget.cost),
                                       static_cast<double>(target.limits.max_elements));
  return budget;
}

std::vector<Covering::Factor> Design::factors() {
  std::vector<Covering::Factor> factors;
  if (!least_) return factors;
  for (std::size_t at = dimensions_.size() - std::min(dimensions_.size(), kMostVaried);
       at < dimensions_.size(); ++at) {
    std::vector<SizeLevel> levels;
    for (std::size_t number = 0; number < kSizeClasses; ++number) {
      const auto size_class = static_cast<SizeClass>(number);
      const std::optional<std::uint32_t> least = least_in_class(dimensions_[at], size_class);
      if (least) levels.push_back({size_class, *least});
    }
    if (levels.size() < 2) continue;
    Covering::Factor& factor = factors.emplace_back();
    const std::uint32_t cheapest = std::ranges::min(levels, {}, &SizeLevel::least).least;
    for (const SizeLevel& level : levels) factor.push_back(std::log2(1.0 * level.least / cheapest));
    varied_.push_back(at);
    size_levels_.push_back(std::move(levels));
  }
  factors.emplace_back(ops_.size());
  // The generator itself tells which aspects it varies for this target, by asking for them.
  PlannedChoices asked(0, 0, {});
  for (const Op& op : ops_) {
    Focus alone = focus_;
    alone.ops = {&op, 1};
    alone.largest = Scale::Tiny;
    alone.corrupted = Frequency::Never;
    alone.is_dry_run = true;
    generate(asked, alone);
  }
  for (const auto& [aspect, count] : asked.level_counts()) {
    // The cases that share a shape draw all else anew.
    if (count < 2 || (focus_.target->reuse > 1 && aspect != Aspect::Form)) continue;
    aspects_.push_back(aspect);
    factors.emplace_back(count);
  }
  return factors;
}

/// They grow in steps, so that a slow target's speed is known before each.
void Design::list_landmarks() {
  const std::size_t all = dimensions_.size();
  if (varied_.empty()) return;
  const std::size_t inner = std::min<std::size_t>(
      all, all == 3 && ops_.front()->reference() == nullptr && !focus_.target->usage.has_inputs()
               ? 2
               : 3);
  landmarks_ = {{.count = inner, .size = 33, .is_plain = true}};
  for (const std::size_t op : choices_.permutation(ops_.size()))
    landmarks_.push_back({.count = inner, .size = 129, .op = op, .is_plain = true});
  landmarks_.insert(landmarks_.end(), {{all - 1, 32, 8}, {inner, 257}});
  if (all > inner) landmarks_.push_back({inner + 1, 129});
  // A position along one axis no longer fits 16 bits.
  for (const std::size_t place : varied_)
    landmarks_.push_back({.count = 0, .size = 0, .own_size = 0x18000, .place = place});
}

Levels Design::levels_in(const Covering::Row& row) const {
  Levels levels;
  for (std::size_t at = 0; at < aspects_.size(); ++at)
    levels[aspects_[at]] = row[varied_.size() + 1 + at].value();
  return levels;
}

Shaper Design::shaper_for(const Covering::Row& row) {
  return {ops_[row[varied_.size()].value()], focus_, {choices_.below(kSeeds), 0, levels_in(row)}};
}

Covering::Row Design::classes_of(const Dims& sizes) const {
  Covering::Row row(varied_.size() + 1 + aspects_.size());
  for (std::size_t at = 0; at < varied_.size(); ++at) {
    const std::vector<SizeLevel>& levels = size_levels_[at];
    const auto found =
        std::ranges::find(levels, class_of_size(sizes[varied_[at]]), &SizeLevel::size_class);
    if (found != levels.end()) row[at] = found - levels.begin();
  }
  return row;
}

/// What counts as covered is what the case really has, after limits and budgets.
PlannedCase Design::accept(Shaped shaped, Covering::Row row, Purpose purpose) {
  const Levels levels = levels_in(row);
  std::ranges::copy_n(classes_of(shaped.sizes).begin(), std::ssize(varied_), row.begin());
  // The others have plain values, whatever their levels.
  if (purpose != Purpose::Covering) row.resize(varied_.size() + 1);
  covering_.cover(row);
  return {std::move(shaped), levels, purpose};
}

std::optional<PlannedCase> Design::plan_tuple(const Covering::Row& tuple, const Load& most) {
  const Covering::Row row = covering_.completed(tuple);
  const Shaper shaper = shaper_for(row);
  Dims sizes;
  for (const Dimension& dimension : dimensions_)
    sizes.push_back(dimension.listed.empty() ? dimension.at_least(choices_.between(1, 3))
                                             : choices_.pick(dimension.listed));
  Dims in_class(sizes.size());
  Dims needed(sizes.size());
  for (std::size_t at = 0; at < varied_.size(); ++at) {
    const auto [size_class, least] = size_levels_[at][*row[at]];
    sizes[varied_[at]] = draw_in_class(choices_, dimensions_[varied_[at]], size_class);
    in_class[varied_[at]] = least;
    needed[varied_[at]] = tuple[at] ? least : 0;
  }
  const double more = std::exp2(choices_.weighted({4, 3, 3, 2, 2, 1, 1}));
  const Load usual{kUsualLoad.elements * more, kUsualLoad.products * more, kUsualLoad.cost * more};
  std::optional<Shaped> shaped = shaper.halve_to(beside_least(usual), sizes, in_class);
  if (shaped && shaped->load.share_of(most) > 1) shaped = shaper.fit_to(most, sizes, needed);
  if (!shaped) return std::nullopt;
  const Covering::Row reached = classes_of(shaped->sizes);
  for (std::size_t at = 0; at < varied_.size(); ++at) {
    if (tuple[at] && tuple[at] != reached[at]) return std::nullopt;
  }
  return accept(*std::move(shaped), row, Purpose::Covering);
}

std::optional<PlannedCase> Design::next_covering(std::size_t strength) {
  // A tuple may fail for the levels that happen to come with it.
  constexpr int kTries = 3;
  if (!least_) return std::nullopt;
  const Load most = beside_least(strength == 2 ? kMostLoad : kTripleLoad);
  while (const std::optional<Covering::Row> tuple = covering_.next_missing(strength)) {
    double bits = 0;
    for (std::size_t at = 0; at < varied_.size(); ++at)
      bits += (*tuple)[at] ? std::log2(size_levels_[at][*(*tuple)[at]].least) : 0;
    // Each try of a reference costs some traces, so those without hope are left out.
    if (ops_.front()->reference() != nullptr && bits > std::log2(most.cost) + 4) continue;
    for (int tries = 0; tries < (strength == 2 ? kTries : 1); ++tries) {
      if (std::optional<PlannedCase> planned = plan_tuple(*tuple, most)) return planned;
    }
  }
  return std::nullopt;
}

/// Where not all of those dimensions are affordable at once, it has as many of the last as are.
std::optional<PlannedCase> Design::plan_landmark(const Landmark& landmark, const Load& budget,
                                                 Purpose purpose) {
  const std::size_t all = dimensions_.size();
  for (std::size_t count = std::min<std::size_t>(landmark.count, 4) + 1;
       count-- > (landmark.own_size > 0 ? 0 : 1);) {
    Dims sizes(all);
    Dims floors(all);
    for (std::size_t at = 0; at < all; ++at) {
      const std::uint32_t wanted = at + count >= all      ? landmark.size
                                   : at == landmark.place ? landmark.own_size
                                                          : 0;
      floors[at] = dimensions_[at].at_least(wanted);
      sizes[at] =
          dimensions_[at].at_least(wanted + choices_.between(1, std::clamp(wanted / 4, 2U, 40U)));
    }
    Covering::Row row = classes_of(sizes);
    row[varied_.size()] = landmark.op;

    const auto form = std::ranges::find(aspects_, Aspect::Form);
    if (landmark.is_plain && form != aspects_.end())
      row[varied_.size() + 1 + (form - aspects_.begin())] = 0;
    row = covering_.completed(std::move(row));
    if (std::optional<Shaped> shaped = shaper_for(row).fit_to(beside_least(budget), sizes, floors))
      return accept(*std::move(shaped), row, purpose);
  }
  return std::nullopt;
}

std::optional<PlannedCase> Design::next_opening() {
  while (!landmarks_.empty()) {
    const Landmark landmark = landmarks_.front();
    landmarks_.pop_front();
    const bool is_thin = landmark.count == 0;
    if (std::optional<PlannedCase> planned =
            plan_landmark(landmark, is_thin ? kThinLoad : kMostLoad,
                          is_thin ? Purpose::Covering : Purpose::Landmark))
      return planned;
  }
  return next_covering(2);
}

std::optional<PlannedCase> Design::next_triple() { return next_covering(3); }

/// One dimension grows until a tensor is past 2^24 elements. The last of the others has that size.
std::optional<PlannedCase> Design::plan_past_2_to_24(std::size_t grown, std::uint32_t other_size) {
  constexpr int kMostGrowths = 4;
  Dims sizes = least_->sizes;
  if (sizes.size() > 1) {
    const std::size_t other = sizes.size() - (grown + 1 == sizes.size() ? 2 : 1);
    sizes[other] = dimensions_[other].at_least(other_size);
  }
  sizes[grown] = dimensions_[grown].at_least(4097);
  const Covering::Row row = covering_.completed(classes_of(sizes));
  const Shaper shaper = shaper_for(row);
  for (int growths = 0; growths < kMostGrowths; ++growths) {
    std::optional<Shaped> shaped = shaper.shape(sizes);
    if (!shaped || shaped->load.share_of(beside_least(kLargeLoad)) > 1) break;
    if (shaped->load.elements > kLargeTensor)
      return accept(*std::move(shaped), row, Purpose::Large);
    const double wanted = sizes[grown] * kLargeTensor / std::max(shaped->load.elements, 1.0);
    sizes[grown] =
        dimensions_[grown].at_least(saturated(std::llround(wanted) + choices_.between(2, 40)));
  }
  return std::nullopt;
}

std::optional<PlannedCase> Design::next_large() {
  if (!least_ || varied_.empty()) return std::nullopt;
  const std::size_t all = dimensions_.size();
  const std::uint64_t number = large_cases_++;
  // CUDA's grids have at most 65,535 blocks on two of their axes.
  if (number % 4 == 0) return plan_landmark({all - 1, 16, 65536}, kLargeLoad, Purpose::Large);
  // The first is a large matrix, if that is affordable.
  if (number == 1) {
    if (std::optional<PlannedCase> planned =
            plan_past_2_to_24(all - std::min<std::size_t>(all, 2), 4099))
      return planned;
  }
  for (const std::size_t grown : choices_.permutation(all)) {
    const std::uint32_t other = number == 1 ? 128 : choices_.pick({1U, 1U, 64U, 300U, 4096U});
    if (std::optional<PlannedCase> planned = plan_past_2_to_24(grown, other)) return planned;
  }
  return std::nullopt;
}

Case realise(const PlannedCase& planned, std::uint64_t seed, std::uint64_t number, Focus focus) {
  const auto& [op, sizes, draft, load] = planned.shaped;
  PlannedChoices choices(seed, number, planned.levels);
  focus.corrupted = Frequency::Never;
  focus.plain_values = planned.purpose != Purpose::Covering;
  return op->reference() != nullptr ? generate_for_sizes(choices, op, sizes, focus)
                                    : generate_for_draft(choices, op, draft, focus);
}

}  // namespace tensorlaws
