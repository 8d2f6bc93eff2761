#include "campaign/activity.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/json_text.h"

namespace tensorlaws {

// These names are part of the format of a campaign folder. An older folder lacks some of those
// that have a default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, names, least, most, met, largest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tally, cases, refused, sampled, skipped, cells,
                                                undecided, unsteady, stalled, reduced, skips,
                                                unsupported, known_fits, known_occurs, largest,
                                                decided, idle, without_cells, reach)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activity, tally, texts, exercised, hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, edges, features)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, seconds, coverage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunRecord, started, seconds, seed, activity,
                                                findings, timeline, rules, undeclared, guided, ops,
                                                min_judged, untried)

namespace {

template <class T>
T parse(std::string_view text) {
  try {
    return parse_json(text).get<T>();
  } catch (const nlohmann::json::exception& error) {
    throw UserError("{:.200}", error.what());
  }
}

}  // namespace

void Activity::add(const Case& test, const Verdict& verdict, const Declaration& target) {
  tally.add(verdict);
  if (verdict.skip) return;
  Counts& counts = exercised[test.request.op->name()];
  ++counts[std::string(verdict.refusal ? name(*verdict.refusal) : kAcceptedColumn)];
  if (verdict.cells == 0) return;
  const int depth = test.request.window ? test.request.window->depth
                                        : depth_for(cell_count(*specify(test.request)));
  const std::optional<int> splits = test.schedule.splits;
  ++counts[splits ? fmt::format("{}{}", kSplitsPrefix, std::min(*splits, depth))
                  : std::string(kOwnCutColumn)];
  for (const std::string& name : target.can.instruction_sets) {
    if (!name.empty()) ++counts[fmt::format("{}{}", kInstructionSetPrefix, name)];
  }
}

void Activity::add(const Activity& other) {
  tally.add(other.tally);
  texts += other.texts;
  for (const auto& [op, counts] : other.exercised) add_counts(exercised[op], counts);
  add_counts(hits, other.hits);
}

void Activity::reset() {
  tally.reset();
  texts = 0;
  for (auto& [op, counts] : exercised) reset_counts(counts);
  reset_counts(hits);
}

std::string format_activity(const Activity& activity) { return nlohmann::json(activity).dump(); }
Activity parse_activity(std::string_view text) { return parse<Activity>(text); }
std::string format_run(const RunRecord& run) { return nlohmann::json(run).dump() + "\n"; }
RunRecord parse_run(std::string_view text) {
  RunRecord run = parse<RunRecord>(text);
  if (run.started == 0) throw UserError("this is no record of a start: \"started\" is missing");
  return run;
}

}  // namespace tensorlaws
