#include "run/check.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "generate/generate.h"
#include "generate/huge.h"
#include "run/findings.h"
#include "run/pacer.h"
#include "run/saved.h"
#include "run/triage.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kLongestHistory = 2048;

/// Once an op has hung, its calls get only this long. Each further hang or lack of memory counts
/// against the op, until it is given up.
constexpr Seconds kTimeoutAfterHang{0.05};
constexpr int kMostSetbacks = 60;
constexpr int kSetbacksOfMemory = 12;

/// Enough to draw a case again.
struct Drawn {
  std::uint64_t number;
  /// As a small case, for a slow target.
  bool reduced = false;
};

class Checker {
 public:
  Checker(const CheckSettings& check, const RunSettings& settings)
      : check_(check),
        settings_(settings),
        pool_(settings),
        pacer_(settings),
        summary_(summary_of("check", settings)) {
    summary_.seed = check.seed;
  }

  Summary run() && {
    pool_.for_each(
        check_.cases.value_or(std::numeric_limits<std::uint64_t>::max()),
        [this](std::uint64_t number, WorkerRunner& runner) { judge_case(number, runner); },
        [this] { return status(); }, [this] { return is_over(); });
    if (check_.huge) judge_huge_cases();
    // Other jobs may have finished later cases meanwhile.
    if (check_.fail_fast) findings_.keep_first();
    std::move(findings_).triage_into(summary_, pool_, settings_);
    save_all();
    list_tests();
    summary_.time = Clock::now() - start_;
    summary_.interrupted = interrupted();
    return std::move(summary_);
  }

 private:
  Case draw(const Drawn& drawn) const {
    return draw_case(check_.seed, drawn.number, drawn.reduced,
                     check_.small ? small_cases(check_.ops) : Focus{.ops = check_.ops},
                     settings_.declaration);
  }

  bool is_over() {
    const std::scoped_lock lock(mutex_);
    const auto is_given_up = [this](const Op* op) {
      return setbacks_[op] >= kMostSetbacks || !settings_.declaration.has(op);
    };
    return (check_.time && Clock::now() - start_ >= *check_.time) ||
           std::ranges::all_of(check_.ops, is_given_up) || (check_.fail_fast && failed_ > 0);
  }

  std::string status() {
    const std::scoped_lock lock(mutex_);
    const Seconds time = Clock::now() - start_;
    return fmt::format("{}, {:.0f} a second, {} failed", counted(summary_.tally.cases, "case"),
                       static_cast<double>(summary_.tally.cases) / time.count(), failed_.load());
  }

  Verdict judge_in_time(const Case& request, bool paced, Runner& runner) {
    Effort effort = settings_.effort;
    effort.diagnoses = false;
    // A host cannot be cut off.
    if (check_.time && !settings_.worker.host) {
      effort.deadline = start_ + std::chrono::duration_cast<Clock::duration>(
                                     std::min<Seconds>(*check_.time, std::chrono::years(100)));
    }
    if (paced) effort.affords = [&](double work) { return pacer_.affords(*request.op, work); };
    {
      const std::scoped_lock lock(mutex_);
      if (setbacks_[request.op] >= kMostSetbacks) return {.skip = Skip::GivenUp};
      effort.repeats_hangs = !hung_.contains(request.op);
      effort.avoided = avoided_;
    }
    if (!effort.repeats_hangs)
      effort.timeout = std::min(effort.timeout, settings_.hurried(kTimeoutAfterHang));
    Verdict verdict = judge(request, runner, effort);
    pacer_.note(*request.op, verdict);

    const std::scoped_lock lock(mutex_);
    for (const auto& [entry, occurred] : verdict.known) {
      if (occurred && (entry->kind == Kind::Hang || entry->kind == Kind::Memory))
        avoided_.insert(entry);
    }
    if (!verdict.finding) return verdict;
    if (verdict.finding->kind == Kind::Memory) setbacks_[request.op] += kSetbacksOfMemory;
    if (verdict.finding->kind != Kind::Hang) return verdict;
    hung_.insert(request.op);
    ++setbacks_[request.op];
    return effort.repeats_hangs ? verdict : Verdict{.skip = Skip::GivenUp};
  }

  void judge_case(std::uint64_t number, WorkerRunner& runner) {
    const bool was_fresh = runner.is_fresh();
    Drawn drawn{number};
    Case request = draw(drawn);
    Verdict verdict = judge_in_time(request, !settings_.declaration.built_in, runner);
    if (verdict.skip == Skip::Slow) {
      drawn.reduced = true;
      request = draw(drawn);
      verdict = judge_in_time(request, false, runner);
    }
    const std::string key = verdict.finding ? key_of(request, verdict.finding->kind) : "";

    const std::scoped_lock lock(mutex_);
    std::deque<Drawn>& history = histories_[&runner];
    if (was_fresh) history.clear();
    summary_.tally.reduced += drawn.reduced ? 1 : 0;
    count(request, verdict);
    if (verdict.finding) {
      Failing failing{number, std::move(request), *verdict.finding,
                      fmt::format("case {} of seed {}", number, check_.seed)};
      if (findings_.is_earliest(key, number))
        failing.history = [this, history] { return draw_all(history); };
      findings_.add(key, std::move(failing));
    }
    if (!verdict.skip || verdict.skip == Skip::Unsupported) history.push_back(drawn);
    if (history.size() > kLongestHistory) history.pop_front();
  }

  std::vector<Case> draw_all(const std::deque<Drawn>& history) const {
    std::vector<Case> cases;
    cases.reserve(history.size());
    for (const Drawn& drawn : history) cases.push_back(draw(drawn));
    return cases;
  }

  void count(const Case& request, const Verdict& verdict) {
    summary_.tally.add(verdict);
    if (!verdict.skip) judged_.insert(request.op);
    if (verdict.finding) ++failed_;
  }

  void judge_huge_cases() {
    std::vector<Case> cases;
    for (const Op* op : check_.ops) {
      if (!settings_.declaration.has(op)) continue;
      std::ranges::move(huge_cases(*op, settings_.declaration, check_.seed),
                        std::back_inserter(cases));
    }
    if (cases.empty()) summary_.tally.add(Verdict{.skip = Skip::Limits});
    const auto is_stopped = [this] { return check_.fail_fast && failed_ > 0; };
    std::mutex turn;
    const auto judge_one = [&](std::uint64_t at, Runner& runner) {
      // They run one at a time, so the run may have stopped during the wait.
      const std::scoped_lock waiting(turn);
      if (is_stopped()) return;
      const Verdict verdict = judge(cases[at], runner, settings_.effort);
      const std::scoped_lock lock(mutex_);
      count(cases[at], verdict);
      summary_.huge += verdict.skip ? 0 : 1;
      if (!verdict.finding) return;
      findings_.add(key_of(cases[at], verdict.finding->kind),
                    {UINT64_MAX - cases.size() + at, cases[at], *verdict.finding,
                     fmt::format("a huge case of seed {}", check_.seed)});
    };
    const auto status = [&] {
      const std::scoped_lock lock(mutex_);
      return fmt::format("{} of {}", summary_.huge, counted(cases.size(), "huge case"));
    };
    pool_.for_each(cases.size(), judge_one, status, is_stopped);
  }

  void save_all() {
    for (Reported& reported : summary_.findings) {
      try {
        save(reported, check_.out / file_name_for(reported));
      } catch (const UserError& error) {
        summary_.errors.emplace_back(error.what());
      }
    }
  }

  void list_tests() {
    for (const Op* op : check_.ops) {
      TestResult& test =
          summary_.tests.emplace_back(std::string(op->signature().family), std::string(op->name()));
      test.skipped = !judged_.contains(op);
      if (test.skipped) summary_.unjudged.push_back(op);
      for (std::size_t at = 0; at < summary_.findings.size(); ++at) {
        if (std::ranges::count(summary_.findings[at].ops, op) > 0) test.findings.push_back(at);
      }
    }
  }

  const CheckSettings& check_;
  const RunSettings& settings_;
  const Clock::time_point start_ = Clock::now();
  Pool pool_;
  Pacer pacer_;

  std::mutex mutex_;
  Summary summary_;
  std::atomic<std::uint64_t> failed_ = 0;
  Findings findings_;
  /// What each worker's process has been called with.
  std::map<const Runner*, std::deque<Drawn>> histories_;
  std::set<const Op*> judged_;
  std::set<const Op*> hung_;
  std::set<const KnownFinding*> avoided_;
  std::map<const Op*, int> setbacks_;
};

}  // namespace

Summary check(const CheckSettings& check, const RunSettings& settings) {
  return Checker(check, settings).run();
}

}  // namespace tensorlaws
