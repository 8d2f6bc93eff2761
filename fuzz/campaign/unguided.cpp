#include "campaign/unguided.h"

#include <map>

#include "case/seeded.h"
#include "run/saved.h"
#include "run/triage.h"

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
    Case request;
    Verdict verdict;
    for (const bool reduced : {false, true}) {
      request = expanded(draw_case(seed, number, reduced, {.ops = target.ops}, target));
      Effort effort = settings.effort;
      effort.diagnoses = false;
      if (!reduced && !target.built_in) {
        effort.affords = [&](double work) { return pacer.affords(*request.op, work); };
      }
      verdict = judge(request, runner, effort);
      pacer.note(*request.op, verdict);
      if (verdict.skip != Skip::Slow) break;
      ++activity.tally.reduced;
    }
    activity.add(request, verdict, target);
    if (verdict.finding) {
      const std::string key = key_of(request, verdict.finding->kind);
      ++activity.hits[key];
      if (Clock::now() >= next_save[key]) {
        next_save[key] = Clock::now() + kTimeBetweenSaves;
        Reported reported{request, *verdict.finding, subject_of(settings, request.op)};
        record(reported, "the seeded generator");
        save(reported, folder.pending() / (key + ".json"));
      }
    }
    listener.on_activity(activity);
  }
}

}  // namespace tensorlaws
