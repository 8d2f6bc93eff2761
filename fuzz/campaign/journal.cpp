#include "campaign/journal.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <random>

#include "engine/support/text.h"

namespace tensorlaws {
namespace {

constexpr Seconds kSaveInterval{2};
constexpr std::size_t kMostSamples = 200;

Path new_file_in(const Path& folder) {
  return folder / fmt::format("{:%Y%m%d-%H%M%S}-{:08x}.json", fmt::gmtime(std::time(nullptr)),
                              std::random_device()());
}

}  // namespace

Journal::Journal(const CampaignFolder& folder, std::uint64_t seed, const RunSettings& settings,
                 bool guided)
    : file_(new_file_in(folder.runs())) {
  const Declaration& target = settings.declaration;
  run_.min_judged = settings.min_judged;

  run_.started = Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
  run_.seed = seed;
  if (const std::string rules = show_rules(target); rules != show(Rules{})) run_.rules = rules;
  run_.guided = guided;
  for (const Op& op : built_in_ops().all()) {
    (target.has(op) ? run_.ops : run_.undeclared).emplace_back(op->name());
  }
  for (const Op& op : target.ops) {
    if (!includes(built_in_ops().all(), *op)) run_.ops.push_back(op->name());
  }
  for (const auto& [refusal, name] : kRefusalNames) {
    if (!target.refuses(refusal)) run_.undeclared.emplace_back(name);
  }
  if (!target.splits) run_.undeclared.emplace_back(kSplitsPrefix);
}

void Journal::note_activity(const Activity& activity) {
  const std::scoped_lock lock(mutex_);
  run_.activity.add(activity);
}

void Journal::note_coverage(const std::string& harness, const Coverage& coverage) {
  const std::scoped_lock lock(mutex_);
  // A harness that has just started has not yet read its whole corpus.
  Coverage& best = latest_.coverage[harness];
  best = {std::max(best.edges, coverage.edges), std::max(best.features, coverage.features)};
  const double last = run_.timeline.empty() ? 0 : run_.timeline.back().seconds;
  if (elapsed() >= Seconds(last) + sample_interval_) add_sample();
}

void Journal::add_sample() {
  latest_.seconds = elapsed().count();
  run_.timeline.push_back(latest_);
  if (run_.timeline.size() < kMostSamples) return;
  // Dropping every other sample keeps the file small however long the campaign runs.
  bool odd = true;
  std::erase_if(run_.timeline, [&](const Sample& /*sample*/) { return odd = !odd; });
  sample_interval_ *= 2;
}

void Journal::note_finding(const std::string& key, const std::string& stem) {
  {
    const std::scoped_lock lock(mutex_);
    run_.findings[key] = stem;
  }
  save();
}

void Journal::note_untried(std::vector<std::string> untried) {
  const std::scoped_lock lock(mutex_);
  run_.untried = std::move(untried);
}

void Journal::save() {
  const std::scoped_lock lock(mutex_);
  run_.seconds = latest_.seconds = elapsed().count();
  RunRecord saved = run_;
  saved.timeline.push_back(latest_);
  write_atomically(file_, format_run(saved));
}

void Journal::save_now_and_then() {
  if (const std::scoped_lock lock(mutex_); elapsed() < Seconds(run_.seconds) + kSaveInterval)
    return;
  save();
}

Tally Journal::tally() {
  const std::scoped_lock lock(mutex_);
  return run_.activity.tally;
}

std::uint64_t Journal::inputs() {
  const std::scoped_lock lock(mutex_);
  return run_.activity.tally.cases + run_.activity.tally.skipped + run_.activity.texts;
}

bool Journal::has_hits() {
  const std::scoped_lock lock(mutex_);
  return !run_.activity.hits.empty();
}

std::string Journal::status() {
  const std::scoped_lock lock(mutex_);
  std::uint64_t edges = 0;
  for (const auto& [harness, coverage] : latest_.coverage) edges += coverage.edges;
  const std::uint64_t cases = run_.activity.tally.cases;
  return fmt::format(
      "{}  {}, {:.0f} a second, {}", show_time(elapsed().count()), counted(cases, "case"),
      static_cast<double>(cases) / elapsed().count(),
      run_.guided ? fmt::format("coverage {}", fmt::group_digits(edges)) : "no coverage guidance");
}

}  // namespace tensorlaws
