#include "engine/run/pacer.h"

#include <algorithm>

namespace tensorlaws {
namespace {

/// A measured speed says little about a case that is more than this many times larger.
constexpr double kMaxExtrapolation = 32;
constexpr Seconds kQuick{0.01};
constexpr Seconds kHeadStart{0.3};

}  // namespace

bool Pacer::affords(const Spec& op, double work) {
  const std::scoped_lock lock(mutex_);
  const Speed& speed = speeds_[op.signature().family];
  if (work > kMaxExtrapolation * speed.work) return false;
  const Seconds expected = speed.per_step * work;
  if (expected <= kQuick) return true;
  const Seconds elapsed = std::chrono::steady_clock::now() - start_;
  if (spent_ > kHeadStart + elapsed * settings_.jobs / 2 ||
      expected > std::min(kHeadStart + elapsed / 4, settings_.judging.budget.timeout / 8)) {
    return false;
  }
  spent_ += expected;
  return true;
}

void Pacer::note(const Spec& op, const Verdict& verdict) {
  const std::scoped_lock lock(mutex_);
  Speed& speed = speeds_[op.signature().family];
  // A call that did not run to its end says nothing of the speed.
  const bool has_run = verdict.cells > 0;
  // The first call on each shape of a target that compiles says nothing either.
  const bool is_representative =
      settings_.declaration.reuse > 1
          ? speed.per_step == Seconds::zero() || verdict.time < speed.per_step * verdict.work
          : verdict.work >= speed.work / 8;
  if (has_run && is_representative) speed.per_step = verdict.time / verdict.work;
  // A target that supports only large cases must get them all the same.
  if (has_run || verdict.skip == Skip::Unsupported) speed.work = std::max(speed.work, verdict.work);
}

Case draw_case(std::uint64_t seed, std::uint64_t number, bool reduced, Focus focus,
               const Declaration& target) {
  focus.target = &target;
  // Most faults show in a small case of the right kind, which takes a tenth of the usual time.
  if (reduced || (target.can.fast && number % 2 == 1)) focus.largest = Scale::Small;
  // The pacer reduces any case that is too slow for the target, so the bound can be high.
  if (!target.can.fast) focus.most_products = 0x1p31;
  return generate(seed, number, focus);
}

}  // namespace tensorlaws
