#include "campaign/unguided.h"

#include <map>

#include "engine/generate/sequence.h"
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
  CaseSequence sequence(seed, {.ops = target.ops, .shapes = settings.shapes, .target = &target});
  for (std::uint64_t number = 0; !listener.is_over(); ++number) {
    const auto [test, purpose] = sequence.at(number);
    const Case whole = expanded(test);
    const Verdict verdict = judge(whole, runner, pacer.paced(judging, *test.request.op, purpose));
    pacer.note(verdict);
    Activity activity;
    activity.add(whole, verdict, target);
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
