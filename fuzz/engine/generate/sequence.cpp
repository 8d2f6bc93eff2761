#include "engine/generate/sequence.h"

#include <algorithm>

namespace tensorlaws {
namespace {

/// The opening has this many large cases of each design. Later, they come this far apart.
constexpr std::size_t kFirstLargeCases = 2;
constexpr std::uint64_t kTurnsBetweenLarge = 4000;

/// Until the landmarks have shown the target's speed, sampled cases are no larger than they are.
constexpr std::uint64_t kEarlyTurnsPerDesign = 16;

/// A program is not covered before it has had so many cases that may have extreme values.
constexpr std::uint64_t kExtremeCases = 100;

}  // namespace

CaseSequence::CaseSequence(std::uint64_t seed, const Focus& focus) : seed_(seed), focus_(focus) {
  // The pacer skips any case that is too slow for the target, so the bound can be high.
  if (!focus.target->can.fast) focus_.most_products = 0x1p31;
  std::vector<std::vector<Op>> groups;
  for (const Op& op : focus.ops) {
    if (focus.largest < Scale::Large || !focus.target->has(op) || !focus.shapes->has(*op)) continue;
    const auto group = std::ranges::find_if(groups, [&](const std::vector<Op>& ops) {
      const Usage& usage = focus.target->usage;
      return op->reference() == nullptr &&
             ops.front()->signature().family == op->signature().family &&
             usage.names_of(*op) == usage.names_of(*ops.front());
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(op);
  }
  for (std::vector<Op>& ops : groups)
    active_.push_back(
        &designs_.emplace_back(std::move(ops), focus_, random_bits(~seed, designs_.size())));
}

std::optional<PlannedCase> CaseSequence::next_of_any(std::optional<PlannedCase> (Design::*next)()) {
  while (!active_.empty()) {
    Design* design = active_.front();
    active_.pop_front();
    if (std::optional<PlannedCase> planned = (design->*next)()) {
      active_.push_back(design);
      return planned;
    }
  }
  return std::nullopt;
}

std::optional<PlannedCase> CaseSequence::plan(std::uint64_t turn) {
  const bool compiles = focus_.target->reuse > 1;
  if (phase_ == Phase::Opening) {
    // Sampled cases come in between, since only they are invalid or empty. Many dimensions have
    // more pairs, and leave less room. A target that compiles first gives every op a small turn.
    const bool has_many = designs_.size() == 1 && designs_.front().dimension_count() > 4;
    if (compiles ? turn < focus_.ops.size() : turn % (has_many ? 4 : 2) == 0) return std::nullopt;
    if (std::optional<PlannedCase> planned = next_of_any(&Design::next_opening)) return planned;
    phase_ = Phase::Large;
    large_left_ = kFirstLargeCases * designs_.size();
  }
  if (phase_ == Phase::Large) {
    while (large_left_ > 0) {
      if (std::optional<PlannedCase> planned =
              designs_[--large_left_ % designs_.size()].next_large())
        return planned;
    }
    phase_ = Phase::Later;
    opening_turns_ = turn;
    for (Design& design : designs_) active_.push_back(&design);
  }
  if (turn % kTurnsBetweenLarge == kTurnsBetweenLarge - 2 && !designs_.empty())
    return designs_[turn / kTurnsBetweenLarge % designs_.size()].next_large();
  // A triple costs ten sampled cases, and a run on many ops has no time for all.
  return turn % (designs_.size() > 2 ? 16 : 4) == 1 ? next_of_any(&Design::next_triple)
                                                    : std::nullopt;
}

void CaseSequence::plan_through(std::uint64_t turn) {
  for (; turns_planned_ <= turn; ++turns_planned_) {
    if (std::optional<PlannedCase> planned = plan(turns_planned_))
      planned_.emplace(turns_planned_, *std::move(planned));
  }
}

Case CaseSequence::sampled(std::uint64_t number, bool is_early) const {
  Focus focus = focus_;
  if (is_early) focus.largest = std::min(focus.largest, Scale::OneLongAxis);
  // Most faults show in a small case of the right kind, which takes a tenth of the usual time.
  if (focus.target->can.fast && random_bits(seed_, number) % 2 == 1) focus.largest = Scale::Small;
  return generate(seed_, number, focus);
}

CaseSequence::Numbered CaseSequence::at(std::uint64_t number) {
  const std::uint64_t reuse = focus_.target->reuse;
  const std::uint64_t turn = number / reuse;
  const PlannedCase* planned = nullptr;
  {
    const std::scoped_lock lock(mutex_);
    plan_through(turn);
    if (const auto found = planned_.find(turn); found != planned_.end()) planned = &found->second;
  }
  // A large case is not worth repeating with other values.
  if (planned == nullptr || (planned->purpose == Purpose::Large && number % reuse > 0))
    return {sampled(number, turn < kEarlyTurnsPerDesign * designs_.size()), Purpose::Sampled};
  PlannedCase own = *planned;
  if (number % reuse > 0) own.purpose = Purpose::Covering;
  Focus focus = focus_;
  focus.ordinary_values = number < kOrdinaryCases;
  return {realise(own, seed_, number, focus), own.purpose};
}

bool CaseSequence::is_covered_before(std::uint64_t number) {
  if (std::ranges::any_of(focus_.ops, &Spec::reference) && number < kOrdinaryCases + kExtremeCases)
    return false;
  const std::scoped_lock lock(mutex_);
  const std::uint64_t reuse = focus_.target->reuse;
  plan_through(number / reuse);
  return number / reuse >= opening_turns_;
}

}  // namespace tensorlaws
