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
  JudgeSettings judging = settings.judging;
  judging.diagnoses = false;
  for (std::uint64_t number = 0; !listener.is_over(); ++number) {
    const auto [test, verdict, reduced] = pacer.judge_case(
        number,
        [&](bool small) {
          return expanded(draw_case(seed, number, small,
                                    {.ops = target.ops, .shapes = settings.shapes}, target));
        },
        judging,
        [&](const Case& one, const JudgeSettings& paced) { return judge(one, runner, paced); });
    Activity activity;
    activity.tally.reduced = reduced ? 1 : 0;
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
