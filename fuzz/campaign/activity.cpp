#include "campaign/activity.h"

#include <nlohmann/json.hpp>

#include "support/error.h"

namespace tensorlaws {

// These names are part of the format of a campaign folder.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, cases, refused, sampled, skipped, cells)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, tally, texts, exercised, hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, edges, features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, seconds, coverage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, started, seconds, seed, activity, findings, timeline)

namespace {

void add_counts(Counts& sum, const Counts& more) {
  for (const auto& [key, count] : more) {
    if (count > 0) sum[key] += count;
  }
}

void reset_counts(Counts& counts) {
  for (auto& [key, count] : counts) count = 0;
}

template <class T>
T parse(std::string_view text) {
  try {
    return nlohmann::json::parse(text).get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw UserError("{:.200}", error.what());
  }
}

}  // namespace

void Activity::add(const Activity& other) {
  tally.add(other.tally);
  texts += other.texts;
  for (const auto& [op, counts] : other.exercised) add_counts(exercised[op], counts);
  add_counts(hits, other.hits);
}

void Activity::reset() {
  tally = {};
  texts = 0;
  for (auto& [op, counts] : exercised) reset_counts(counts);
  reset_counts(hits);
}

std::string format_activity(const Activity& activity) { return nlohmann::json(activity).dump(); }
Activity parse_activity(std::string_view text) { return parse<Activity>(text); }
std::string format_run(const RunRecord& run) { return nlohmann::json(run).dump() + "\n"; }
RunRecord parse_run(std::string_view text) { return parse<RunRecord>(text); }

}  // namespace tensorlaws
