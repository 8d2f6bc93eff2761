#include "engine/run/pacer.h"

#include <algorithm>
#include <array>

namespace tensorlaws {

JudgeSettings Pacer::paced(JudgeSettings judging, const Spec& op, Purpose purpose) {
  if (settings_.declaration.can.fast) return judging;
  judging.hooks.affords = [this, &op, purpose](double work) { return affords(op, purpose, work); };
  judging.hooks.expected_time = [this, &op](double work) { return expected_time(op, work); };
  return judging;
}

bool Pacer::affords(const Spec& op, Purpose purpose, double work) {
  constexpr std::array kLongestByPurpose{Seconds(1), Seconds(5), Seconds(5), Seconds(30)};
  constexpr double kMostGrowth = 256;
  const std::scoped_lock lock(mutex_);
  const Speed& speed = speeds_[op.signature().family];
  const Seconds longest =
      settings_.has_default_timeout()
          ? std::max(kLongestByPurpose[std::to_underlying(purpose)], 4 * speed.overhead)
          : settings_.judging.budget.timeout / (purpose == Purpose::Sampled ? 8 : 3);
  // A quick call's time is mostly noise. And the target's limits may leave no small case.
  const bool is_quick = speed.latest_time < std::min(longest, Seconds(1)) / 20 &&
                        work <= kMostGrowth * speed.most_work;
  return is_quick || work <= 8 * speed.least_work || speed.per_step * work <= longest;
}

Seconds Pacer::expected_time(const Spec& op, double work) {
  const std::scoped_lock lock(mutex_);
  return speeds_[op.signature().family].per_step * work;
}

void Pacer::note(const Verdict& verdict) {
  constexpr double kSmallWork = 1024;
  // A call that did not run to its end says nothing of the speed, and a worker's first includes its
  // start.
  if (verdict.cells == 0 || verdict.was_first_call) return;
  const std::scoped_lock lock(mutex_);
  Speed& speed = speeds_[verdict.op->signature().family];
  speed.least_work = std::min(speed.least_work, verdict.work);
  speed.most_work = std::max(speed.most_work, verdict.work);
  if (verdict.work <= kSmallWork)
    speed.overhead += (verdict.time - speed.overhead) / ++speed.small_calls;
  if (verdict.work < speed.most_work / 8) return;
  const Seconds time = std::max(verdict.time - speed.overhead, Seconds::zero());
  // Any one call may have been stalled, or have compiled its shape. So the faster of the last two
  // counts, if they had about the same work.
  const bool is_like_latest = verdict.work <= 8 * speed.latest_work;
  speed.per_step = is_like_latest
                       ? std::min(speed.latest_time / speed.latest_work, time / verdict.work)
                       : time / verdict.work;
  speed.latest_work = verdict.work;
  speed.latest_time = time;
}

}  // namespace tensorlaws
