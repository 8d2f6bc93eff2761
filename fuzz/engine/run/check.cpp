#include "engine/run/check.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "engine/generate/every_value.h"
#include "engine/generate/huge.h"
#include "engine/generate/models.h"
#include "engine/generate/sequence.h"
#include "engine/run/enough.h"
#include "engine/run/findings.h"
#include "engine/run/findings_folder.h"
#include "engine/run/pacer.h"
#include "engine/run/patience.h"
#include "engine/run/triage.h"
#include "engine/spec/program/outputs.h"
#include "engine/spec/program/program.h"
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

constexpr std::uint64_t kMostExtraCases = 20;
constexpr std::uint64_t kFirstExtraCase = 1'000'000'000'000;

/// Enough to draw a case again.
struct Drawn {
  std::uint64_t number;
  /// If set, the case is a small one of this op.
  Op op;
};

class Checker {
 public:
  Checker(const CheckSettings& check, const RunSettings& settings)
      : check_(check),
        settings_(settings),
        pool_(settings),
        pacer_(settings),
        sequence_(check.seed, focus_on(check.ops)),
        summary_(summary_of("check", settings)) {
    summary_.seed = check.seed;
  }

  Summary run() && {
    try {
      judge_all();
    } catch (const UserError& error) {
      // A worker that cannot be started again must not take the findings with it.
      if (failed_ == 0) throw;
      summary_.errors.emplace_back(error.what());
    }
    // Other jobs may have finished later cases meanwhile.
    if (check_.fail_fast) findings_.keep_first();
    pool_.retire();
    std::move(findings_).triage_into(summary_, pool_, settings_);
    saved_.replace_with_shrunk(summary_);
    list_tests();
    summary_.time = Clock::now() - start_;
    summary_.interrupted = interrupted();
    summary_.untried = untried_inputs(summary_.tally, settings_.declaration);
    require_enough(summary_, settings_.min_judged);
    return std::move(summary_);
  }

 private:
  void judge_all() {
    pool_.for_each(
        check_.cases.value_or(std::numeric_limits<std::uint64_t>::max()),
        [this](std::uint64_t number, WorkerRunner& runner) {
          ++begun_;
          judge_case({number}, runner);
        },
        [this] { return status(); }, [this] { return is_over() || is_out_of_patience(); });
    if (was_stopped_ && begun_ < check_.cases.value_or(0)) summary_.stopped_at = begun_;
    if (check_.ops.size() > 1 && settings_.min_judged > 0 && failed_ == 0) judge_unjudged_ops();
    if (failed_ == 0) judge_every_value();
    if (check_.models)
      summary_.models = judge_in_turn("model's case", [this](const Op& op) {
        return model_cases(op, focus_on(check_.ops), check_.seed);
      });
    if (check_.huge)
      summary_.huge = judge_in_turn("huge case", [this](const Op& op) {
        return huge_cases(op, *settings_.shapes, settings_.declaration, check_.seed);
      });
  }

  /// In a short run, an op's few cases may all be skipped by chance. That must not fail the run.
  void judge_unjudged_ops() {
    const auto judge_op = [this](std::uint64_t at, WorkerRunner& runner) {
      const Op& op = check_.ops[at];
      const auto needs_more = [&] {
        const std::scoped_lock lock(mutex_);
        return settings_.declaration.has(op) && is_unjudged(summary_.tally, op->name());
      };
      for (std::uint64_t more = 0; more < kMostExtraCases && needs_more(); ++more) {
        judge_case({kFirstExtraCase + more * settings_.declaration.reuse, op}, runner);
      }
    };
    pool_.for_each(check_.ops.size(), judge_op, [this] { return status(); });
  }

  Focus focus_on(std::span<const Op> ops) const {
    Focus focus = check_.small ? small_cases(ops) : Focus{.ops = ops};
    focus.shapes = settings_.shapes;
    focus.target = &settings_.declaration;
    return focus;
  }

  CaseSequence::Numbered draw(const Drawn& drawn) {
    if (!drawn.op) return sequence_.at(drawn.number);
    Focus focus = focus_on({&drawn.op, 1});
    focus.largest = Scale::Small;
    return {generate(check_.seed, drawn.number, focus), Purpose::Sampled};
  }

  bool is_out_of_patience() {
    if (check_.may_end_early && patience_.is_spent(Clock::now() - start_) &&
        sequence_.is_covered_before(begun_))
      was_stopped_ = true;
    return was_stopped_;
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

  Verdict judge_unless_given_up(const Case& test, JudgeSettings judging, Runner& runner) {
    judging.diagnoses = false;
    Verdict given_up{.op = test.request.op, .skip = Skip::GivenUp};
    {
      const std::scoped_lock lock(mutex_);
      if (setbacks_[test.request.op] >= kMostSetbacks) return given_up;
      judging.budget.repeats_hangs = !hung_.contains(test.request.op);
      judging.avoided = avoided_;
      judging.tries_strict =
          summary_.tally.tightness.beyond_strict == 0 &&
          (!test.request.program || test.request.program->cost() <= kMostRememberedCost);
    }
    if (!judging.budget.repeats_hangs)
      judging.budget.timeout =
          std::min(judging.budget.timeout, settings_.shortened(kTimeoutAfterHang));
    Verdict verdict = judge(test, runner, judging);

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
    return judging.budget.repeats_hangs ? verdict : given_up;
  }

  void judge_case(const Drawn& drawn, WorkerRunner& runner) {
    const std::uint64_t number = drawn.number;
    const bool was_fresh = runner.is_fresh();
    const Clock::time_point begin = Clock::now();
    auto [test, purpose] = draw(drawn);
    const Verdict verdict = judge_unless_given_up(
        test, pacer_.paced(settings_.judging, *test.request.op, purpose), runner);
    pacer_.note(verdict);
    patience_.note(verdict.time_of_all_calls, Clock::now() - begin);

    const std::string key = verdict.finding ? key_of(test, verdict.finding->kind) : "";

    const std::scoped_lock lock(mutex_);
    std::deque<Drawn>& history = histories_[&runner];
    if (was_fresh) history.clear();
    count(verdict);
    if (verdict.finding) {
      Failing failing{number, std::move(test), *verdict.finding,
                      fmt::format("case {} of seed {}", number, check_.seed)};
      if (findings_.is_earliest(key, number))
        failing.history = [this, history] { return draw_all(history); };
      add_failing(key, std::move(failing));
    }
    if (!verdict.skip || verdict.skip == Skip::Unsupported) history.push_back(drawn);
    if (history.size() > kLongestHistory) history.pop_front();
  }

  std::vector<Case> draw_all(const std::deque<Drawn>& history) {
    std::vector<Case> cases;
    cases.reserve(history.size());
    for (const Drawn& drawn : history) cases.push_back(draw(drawn).test);
    return cases;
  }

  void count(const Verdict& verdict) {
    summary_.tally.add(verdict);
    if (verdict.finding) ++failed_;
  }

  void add_failing(const std::string& key, Failing failing) {
    if (!saved_.has(key)) {
      saved_.save_unshrunk(
          key, {failing.test, failing.finding, subject_of(settings_, failing.test.request.op)},
          failing.origin);
    }
    findings_.add(key, std::move(failing));
  }

  void judge_every_value() {
    for (const Op& op : check_.ops) {
      if (!settings_.declaration.has(op)) continue;
      const std::vector<Case> cases =
          every_value_cases(op, *settings_.shapes, settings_.declaration);
      std::uint64_t passed = 0;
      const auto judge_one = [&](std::uint64_t at, Runner& runner) {
        const Verdict verdict = judge_unless_given_up(cases[at], settings_.judging, runner);
        const std::scoped_lock lock(mutex_);
        count(verdict);
        if (!verdict.skip && !verdict.finding && !verdict.sampled) ++passed;
        if (!verdict.finding) return;
        add_failing(key_of(cases[at], verdict.finding->kind),
                    {at, cases[at], *verdict.finding, "a case of every value"});
      };
      if (!cases.empty())
        pool_.for_each(
            cases.size(), judge_one, [this] { return status(); }, [this] { return failed_ > 0; });
      if (passed > 0 && passed == cases.size()) summary_.exhausted.push_back(op);
    }
  }

  /// One case at a time, since each may need much of the memory. Returns how many were judged.
  std::uint64_t judge_in_turn(std::string_view noun,
                              const std::function<std::vector<Case>(const Op&)>& cases_of) {
    const auto is_stopped = [this] { return check_.fail_fast && failed_ > 0; };
    std::vector<Case> cases;
    for (const Op& op : check_.ops) {
      if (settings_.declaration.has(op) && !is_stopped())
        std::ranges::move(cases_of(op), std::back_inserter(cases));
    }
    if (cases.empty() && !is_stopped()) summary_.tally.add(Verdict{.skip = Skip::Limits});
    std::atomic<std::uint64_t> judged = 0;
    JudgeSettings judging = settings_.judging;
    judging.diagnoses = false;
    std::mutex turn;
    const auto judge_one = [&](std::uint64_t at, Runner& runner) {
      const std::scoped_lock waiting(turn);
      // The run may have stopped during the wait.
      if (is_stopped()) return;
      const Verdict verdict =
          judge(cases[at], runner, cases[at].request.huge ? settings_.judging : judging);
      runner.memory().trim();
      const std::scoped_lock lock(mutex_);
      count(verdict);
      judged += verdict.skip ? 0 : 1;
      if (!verdict.finding) return;
      add_failing(key_of(cases[at], verdict.finding->kind),
                  {UINT64_MAX - cases.size() + at, cases[at], *verdict.finding,
                   fmt::format("a {} of seed {}", noun, check_.seed)});
    };
    const auto status = [&] {
      return fmt::format("{} of {}", judged.load(), counted(cases.size(), noun));
    };
    pool_.for_each(cases.size(), judge_one, status, is_stopped);
    return judged;
  }

  void list_tests() {
    for (const Op& op : check_.ops) {
      TestResult& test = summary_.tests.emplace_back(op->signature().family, op->name());
      test.skipped = count_of(summary_.tally.decided, op->name()) +
                         count_of(summary_.tally.without_cells, op->name()) ==
                     0;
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
  Patience patience_;
  CaseSequence sequence_;
  std::atomic<std::uint64_t> begun_ = 0;
  std::atomic<bool> was_stopped_ = false;

  std::mutex mutex_;
  Summary summary_;
  std::atomic<std::uint64_t> failed_ = 0;
  Findings findings_;
  /// What each worker's process has been called with.
  std::map<const Runner*, std::deque<Drawn>> histories_;
  FindingsFolder saved_{check_.out};
  std::set<Op> hung_;
  std::set<const KnownFinding*> avoided_;
  std::map<Op, int> setbacks_;
};

}  // namespace

Summary check(const CheckSettings& check, const RunSettings& settings) {
  return Checker(check, settings).run();
}

}  // namespace tensorlaws
