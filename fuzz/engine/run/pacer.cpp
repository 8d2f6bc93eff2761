#include "engine/run/pacer.h"

#include <algorithm>

namespace tensorlaws {
namespace {

/// 2^20 for the first case, and 2^31 after about 700.
double most_work_of(std::uint64_t number) {
  const double growth = 1 + static_cast<double>(number) / 16;
  return 0x1p20 * growth * growth;
}

}  // namespace

Paced Pacer::judge_case(std::uint64_t number, const Draw& draw, JudgeSettings judging,
                        const Judge& judge) {
  Paced paced{draw(false)};
  if (!settings_.declaration.can.fast) {
    judging.hooks.affords = [&](double work) {
      paced.reduced = work > most_work_of(number);
      return !paced.reduced && affords(*paced.test.request.op, work);
    };
    judging.hooks.expected_time = [&](double work) {
      return expected_time(*paced.test.request.op, work);
    };
  }
  paced.verdict = judge(paced.test, judging);
  if (paced.reduced) {
    judging.hooks.affords = nullptr;
    paced.test = draw(true);
    paced.verdict = judge(paced.test, judging);
  }
  note(paced.verdict);
  return paced;
}

bool Pacer::affords(const Spec& op, double work) {
  const Seconds longest =
      settings_.has_default_timeout() ? Seconds(1) : settings_.judging.budget.timeout / 8;
  const std::scoped_lock lock(mutex_);
  const Speed& speed = speeds_[op.signature().family];
  // A quick call's time is mostly overhead and noise. And the target's limits may leave no small
  // case.
  if (speed.time < longest / 10 || work <= 8 * speed.least_work) return true;
  return speed.per_step * work <= longest;
}

Seconds Pacer::expected_time(const Spec& op, double work) {
  const std::scoped_lock lock(mutex_);
  return speeds_[op.signature().family].per_step * work;
}

void Pacer::note(const Verdict& verdict) {
  // A call that did not run to its end says nothing of the speed, and a worker's first includes its
  // start.
  if (verdict.cells == 0 || verdict.was_first_call) return;
  const std::scoped_lock lock(mutex_);
  Speed& speed = speeds_[verdict.op->signature().family];
  // Nor does the first call on each shape, of a target that compiles.
  const bool is_representative =
      settings_.declaration.reuse > 1
          ? speed.per_step == Seconds::zero() || verdict.time / verdict.work < speed.per_step
          : verdict.work >= speed.most_work / 8;
  speed.least_work = std::min(speed.least_work, verdict.work);
  speed.most_work = std::max(speed.most_work, verdict.work);
  if (!is_representative) return;
  speed.per_step = std::min(speed.latest_per_step, verdict.time / verdict.work);
  speed.latest_per_step = verdict.time / verdict.work;
  speed.time = verdict.time;
}

Case draw_case(std::uint64_t seed, std::uint64_t number, bool reduced, Focus focus,
               const Declaration& target) {
  focus.target = &target;
  // Most faults show in a small case of the right kind, which takes a tenth of the usual time.
  if (reduced || (target.can.fast && number % 2 == 1)) focus.largest = Scale::Small;
  // The pacer skips any case that is too slow for the target, so the bound can be high.
  if (!target.can.fast) focus.most_products = 0x1p31;
  return generate(seed, number, focus);
}

}  // namespace tensorlaws
