#include "campaign/campaign.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "campaign/harnesses.h"
#include "campaign/inbox.h"
#include "campaign/journal.h"
#include "campaign/unguided.h"
#include "engine/run/enough.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/support/text.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

constexpr auto kTick = std::chrono::milliseconds(200);

/// A harness is restarted after this long, which bounds its memory and its log.
constexpr Seconds kLongestTurn{300};

/// After `--time`, a campaign waits this long, and for two timeouts, for its harnesses to end a
/// case.
constexpr Seconds kTimeToEnd{60};

/// A short campaign goes on for up to this many cases while it has judged too little for a pass.
constexpr std::uint64_t kCasesToTell = 1000;

constexpr std::uint64_t kMostCasesInTurn = 5000;

/// That many turns in a row that end for no known reason stop the campaign.
constexpr int kMostUnexplainedEnds = 5;

void list_tests(Summary& summary) {
  for (const Reported& reported : summary.findings) {
    summary.tests.push_back(
        {.group = "findings", .name = reported.file.stem(), .findings = {summary.tests.size()}});
  }
  for (const Path& file : summary.raw_findings) {
    summary.tests.push_back({.group = "findings", .name = file.stem(), .error = file});
  }
  summary.tests.push_back({.group = "campaign",
                           .name = summary.command,
                           .error = fmt::to_string(fmt::join(summary.errors, "\n"))});
}

class Campaign {
 public:
  Campaign(const CampaignFolder& folder, const CampaignSettings& campaign,
           const RunSettings& settings)
      : folder_(folder),
        campaign_(campaign),
        settings_(settings),
        harnesses_(harnesses_for(folder.target(), settings.declaration)),
        // So that the same command goes on to other cases when it resumes.
        stream_(random_bits(campaign.seed, files_in(folder.runs(), ".json").size())),
        journal_(folder, campaign.seed, settings, !harnesses_.empty()),
        pacer_(settings),
        inbox_(folder, settings, std::bind_front(&Journal::note_finding, &journal_)) {
    folder.sweep();
  }

  Summary fuzz() {
    std::vector<std::future<void>> jobs;
    jobs.reserve(settings_.jobs);
    for (int job = 0; job < settings_.jobs; ++job) jobs.push_back(start([this] { take_turns(); }));
    std::atomic<bool> fuzzing = true;
    std::future<void> filing = start([&] {
      for (; fuzzing; std::this_thread::sleep_for(kTick)) {
        // The first case to be filed stands for its fault, so that must not depend on timing.
        if (!campaign_.cases) inbox_.process(false);
      }
      inbox_.process(true);
    });
    for (std::future<void>& job : jobs) wait_for(job, "");
    fuzzing = false;
    wait_for(filing, ", shrinking");
    return summarise("fuzz", false);
  }

  Summary merge() {
    std::future<void> work = start([this] {
      for (const std::string& name : harnesses_) {
        Harness(folder_, settings_, name).minimise([this] { return should_stop(); });
      }
      inbox_.process(true);
    });
    wait_for(work, ", merging");
    return summarise("merge", true);
  }

 private:
  /// Any error stops the whole campaign, and goes into its summary.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const Interrupted&) {
      return;
    } catch (const std::exception& error) {
      note_error(error.what());
      failed_ = true;
    }
  }

  std::future<void> start(std::function<void()> work) {
    return std::async(std::launch::async, [this, work = std::move(work)] { guarded(work); });
  }

  void note_error(const std::string& error) {
    const std::scoped_lock lock(mutex_);
    constexpr std::size_t kMostErrors = 20;
    if (errors_.size() < kMostErrors && std::ranges::count(errors_, error) == 0)
      errors_.push_back(error);
  }

  void wait_for(std::future<void>& work, std::string_view doing) {
    while (work.wait_for(kTick) != std::future_status::ready) {
      guarded([this] { journal_.save_now_and_then(); });
      const std::size_t findings = files_in(folder_.findings(), ".json").size() +
                                   files_in(folder_.findings(), ".input").size();
      settings_.progress(
          fmt::format("{}, {}{}", journal_.status(), counted(findings, "finding"), doing));
    }
  }

  bool should_stop() {
    if (failed_ || interrupted()) return true;
    return campaign_.time && journal_.elapsed() >= *campaign_.time + kTimeToEnd +
                                                       2 * settings_.judging.budget.timeout;
  }

  bool is_time_up() {
    if (!campaign_.time || journal_.elapsed() < *campaign_.time) return false;
    const Tally tally = journal_.tally();
    return tally.cases + tally.skipped >= kCasesToTell || journal_.has_hits() ||
           why_too_little(tally, settings_.min_judged).empty();
  }

  bool is_over() {
    return should_stop() || is_time_up() ||
           (campaign_.cases && journal_.inputs() >= *campaign_.cases);
  }

  /// Short at first, so that every harness runs soon, and short enough that each gets a few turns.
  Harness::Turn turn_length() const {
    if (campaign_.cases)
      return std::min(kMostCasesInTurn, 1 + *campaign_.cases / harnesses_.size());
    const Seconds growing = std::clamp(journal_.elapsed() / 4, Seconds(5), kLongestTurn);
    if (!campaign_.time) return growing;
    const Seconds share = *campaign_.time * settings_.jobs / (3 * harnesses_.size());
    return std::clamp(std::min(share, *campaign_.time / 4), Seconds(1), growing);
  }

  /// True if the corpus has grown by half since this campaign last minimised it.
  bool claim_minimising(const std::string& name, std::size_t size) {
    const std::scoped_lock lock(mutex_);
    constexpr std::size_t kLeastGrowth = 500;
    if (size < minimised_[name] * 3 / 2 + kLeastGrowth) return false;
    minimised_[name] = size;
    return true;
  }

  void take_turns() {
    const auto stop = [this] { return should_stop(); };
    const auto over = [this] { return is_over(); };
    if (harnesses_.empty()) {
      return fuzz_unguided(folder_, settings_, pacer_, random_bits(stream_, turns_++),
                           {stop, over, std::bind_front(&Journal::note_activity, &journal_)});
    }
    for (int in_a_row = 0; !is_over();) {
      const std::uint64_t turn = turns_++;
      // Campaigns with other seeds start at other harnesses, but not at the last: that may be the
      // reader's, which judges no case.
      const std::size_t first = stream_ % std::max<std::size_t>(harnesses_.size() - 1, 1);
      const std::string& name = harnesses_[(first + turn) % harnesses_.size()];
      const Harness harness(folder_, settings_, name);
      const std::optional<std::string> unexplained =
          harness.fuzz(turn_length(), 1 + random_bits(stream_, turn) % INT32_MAX,
                       {stop, [this] { return is_time_up(); },
                        std::bind_front(&Journal::note_activity, &journal_),
                        std::bind_front(&Journal::note_coverage, &journal_, name)});
      in_a_row = unexplained ? in_a_row + 1 : 0;
      if (unexplained) note_error(*unexplained);
      if (in_a_row == kMostUnexplainedEnds) throw UserError("the harnesses keep failing");

      if (is_over() || !claim_minimising(name, harness.corpus_size())) continue;
      harness.minimise(over);
      const std::scoped_lock lock(mutex_);
      minimised_[name] = harness.corpus_size();
    }
  }

  Summary summarise(std::string command, bool all_starts) {
    guarded([this] { journal_.save(); });
    CampaignState state = load_state(folder_, *settings_.worker.ops);
    journal_.note_untried(untried_inputs(state.total.tally, settings_.declaration));
    guarded([this] { journal_.save(); });
    errors_.insert(errors_.end(), state.errors.begin(), state.errors.end());
    Summary summary = summary_of(std::move(command), settings_);
    if (!all_starts) summary.seed = campaign_.seed;
    summary.tally = all_starts ? state.total.tally : journal_.tally();
    summary.findings = std::move(state.findings);
    summary.raw_findings = std::move(state.raw_findings);
    summary.errors = errors_;
    summary.unguided = harnesses_.empty();
    summary.time = journal_.elapsed();
    summary.untried = untried_inputs(summary.tally, settings_.declaration);
    list_tests(summary);
    require_enough(summary, settings_.min_judged);
    return summary;
  }

  const CampaignFolder& folder_;
  const CampaignSettings campaign_;
  const RunSettings& settings_;
  const std::vector<std::string> harnesses_;
  const std::uint64_t stream_;
  Journal journal_;
  Pacer pacer_;
  Inbox inbox_;
  std::atomic<std::uint64_t> turns_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;
  std::vector<std::string> errors_;
  std::map<std::string, std::size_t> minimised_;
};

}  // namespace

Summary fuzz(const CampaignFolder& folder, const CampaignSettings& campaign,
             const RunSettings& settings) {
  return Campaign(folder, campaign, settings).fuzz();
}

Summary merge(const CampaignFolder& folder, const RunSettings& settings) {
  return Campaign(folder, {}, settings).merge();
}

}  // namespace tensorlaws
