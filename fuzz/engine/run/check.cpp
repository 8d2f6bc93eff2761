#include "engine/run/check.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "engine/generate/generate.h"
#include "engine/generate/huge.h"
#include "engine/run/findings.h"
#include "engine/run/pacer.h"
#include "engine/run/saved.h"
#include "engine/run/triage.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/support/text.h"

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
    Focus focus = check_.small ? small_cases(check_.ops) : Focus{.ops = check_.ops};
    focus.shapes = settings_.shapes;
    return draw_case(check_.seed, drawn.number, drawn.reduced, focus, settings_.declaration);
  }

  bool is_over() {
    const std::scoped_lock lock(mutex_);
    const auto is_given_up = [this](const Op& op) {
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

  Verdict judge_in_time(const Case& test, bool paced, Runner& runner) {
    JudgeSettings judging = settings_.judging;
    judging.diagnoses = false;
    // A host's call cannot be cut off at the deadline.
    if (check_.time && !settings_.worker.host) {
      judging.budget.deadline =
          start_ + std::chrono::duration_cast<Clock::duration>(
                       std::min<Seconds>(*check_.time, std::chrono::years(100)));
    }
    if (paced)
      judging.hooks.affords = [&](double work) { return pacer_.affords(*test.request.op, work); };
    {
      const std::scoped_lock lock(mutex_);
      if (setbacks_[test.request.op] >= kMostSetbacks) return {.skip = Skip::GivenUp};
      judging.budget.repeats_hangs = !hung_.contains(test.request.op);
      judging.avoided = avoided_;
    }
    if (!judging.budget.repeats_hangs)
      judging.budget.timeout =
          std::min(judging.budget.timeout, settings_.shortened(kTimeoutAfterHang));
    Verdict verdict = judge(test, runner, judging);
    pacer_.note(*test.request.op, verdict);

    const std::scoped_lock lock(mutex_);
    for (const auto& [entry, occurred] : verdict.known) {
      if (occurred && (entry->kind == Kind::Hang || entry->kind == Kind::Memory))
        avoided_.insert(entry);
    }
    if (!verdict.finding) return verdict;
    if (verdict.finding->kind == Kind::Memory) setbacks_[test.request.op] += kSetbacksOfMemory;
    if (verdict.finding->kind != Kind::Hang) return verdict;
    hung_.insert(test.request.op);
    ++setbacks_[test.request.op];
    return judging.budget.repeats_hangs ? verdict : Verdict{.skip = Skip::GivenUp};
  }

  void judge_case(std::uint64_t number, WorkerRunner& runner) {
    const bool was_fresh = runner.is_fresh();
    Drawn drawn{number};
    Case test = draw(drawn);
    Verdict verdict = judge_in_time(test, !settings_.declaration.can.fast, runner);
    if (verdict.skip == Skip::Slow) {
      drawn.reduced = true;
      test = draw(drawn);
      verdict = judge_in_time(test, false, runner);
    }
    const std::string key = verdict.finding ? key_of(test, verdict.finding->kind) : "";

    const std::scoped_lock lock(mutex_);
    std::deque<Drawn>& history = histories_[&runner];
    if (was_fresh) history.clear();
    summary_.tally.reduced += drawn.reduced ? 1 : 0;
    count(test, verdict);
    if (verdict.finding) {
      Failing failing{number, std::move(test), *verdict.finding,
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

  void count(const Case& test, const Verdict& verdict) {
    summary_.tally.add(verdict);
    if (!verdict.skip) judged_.insert(test.request.op);
    if (verdict.finding) ++failed_;
  }

  void judge_huge_cases() {
    std::vector<Case> cases;
    for (const Op& op : check_.ops) {
      if (!settings_.declaration.has(op)) continue;
      std::ranges::move(huge_cases(op, *settings_.shapes, settings_.declaration, check_.seed),
                        std::back_inserter(cases));
    }
    if (cases.empty()) summary_.tally.add(Verdict{.skip = Skip::Limits});
    const auto is_stopped = [this] { return check_.fail_fast && failed_ > 0; };
    std::mutex turn;
    const auto judge_one = [&](std::uint64_t at, Runner& runner) {
      // Huge cases run one at a time, so the run may have stopped during the wait.
      const std::scoped_lock waiting(turn);
      if (is_stopped()) return;
      const Verdict verdict = judge(cases[at], runner, settings_.judging);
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
    for (const Op& op : check_.ops) {
      TestResult& test = summary_.tests.emplace_back(op->signature().family, op->name());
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
  std::set<Op> judged_;
  std::set<Op> hung_;
  std::set<const KnownFinding*> avoided_;
  std::map<Op, int> setbacks_;
};

}  // namespace

Summary check(const CheckSettings& check, const RunSettings& settings) {
  return Checker(check, settings).run();
}

}  // namespace tensorlaws
