#include "campaign/unguided.h"

#include <map>

#include "engine/run/saved.h"
#include "engine/run/triage.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

/// A key is saved again after this, in case its finding was removed or was only a slow call.
constexpr std::chrono::minutes kTimeBetweenSaves{5};

}  // namespace

void fuzz_unguided(const CampaignFolder& folder, const RunSettings& settings, Pacer& pacer,
                   std::uint64_t seed, const Listener& listener) {
  const Declaration& target = settings.declaration;
  WorkerRunner runner(settings.worker);
  std::map<std::string, Clock::time_point> next_save;
  for (std::uint64_t number = 0; !listener.should_stop(); ++number) {
    Activity activity;
    Case test;
    Verdict verdict;
    for (const bool reduced : {false, true}) {
      test = expanded(
          draw_case(seed, number, reduced, {.ops = target.ops, .shapes = settings.shapes}, target));
      JudgeSettings judging = settings.judging;
      judging.diagnoses = false;
      if (!reduced && !target.can.fast) {
        judging.hooks.affords = [&](double work) { return pacer.affords(*test.request.op, work); };
      }
      verdict = judge(test, runner, judging);
      pacer.note(*test.request.op, verdict);
      if (verdict.skip != Skip::Slow) break;
      ++activity.tally.reduced;
    }
    activity.add(test, verdict, target);
    if (verdict.finding) {
      const std::string key = key_of(test, verdict.finding->kind);
      ++activity.hits[key];
      if (Clock::now() >= next_save[key]) {
        next_save[key] = Clock::now() + kTimeBetweenSaves;
        Reported reported{test, *verdict.finding, subject_of(settings, test.request.op)};
        record(reported, "the seeded generator");
        save(reported, folder.pending() / (key + ".json"));
      }
    }
    listener.on_activity(activity);
  }
}

}  // namespace tensorlaws
