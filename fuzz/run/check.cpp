#include "run/check.h"

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "generate/generate.h"
#include "run/saved.h"
#include "run/triage.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace tensorlaws {
namespace {

using Clock = std::chrono::steady_clock;

/// The cases that failed under one key.
struct Failures {
  std::uint64_t first;
  Finding finding;
  std::uint64_t count = 0;
};

class Checker {
 public:
  Checker(const CheckSettings& check, const RunSettings& settings)
      : check_(check), settings_(settings), pool_(settings) {
    summary_ = {.command = "check", .target = settings.worker.target, .seed = check.seed};
  }

  Summary run() && {
    pool_.for_each(
        check_.cases.value_or(std::numeric_limits<std::uint64_t>::max()),
        [this](std::uint64_t number, Runner& runner) { judge_case(number, runner); },
        [this] { return status(); }, [this] { return is_over(); });
    for (Reported& reported : triage_all()) merge(std::move(reported));
    save_all();
    list_tests();
    summary_.time = Clock::now() - start_;
    summary_.interrupted = interrupted();
    return std::move(summary_);
  }

 private:
  Case case_number(std::uint64_t number) const {
    SeededChoices choices(check_.seed, number);
    return generate(choices, check_.small ? small_cases(check_.ops) : Focus{.ops = check_.ops});
  }

  bool is_over() {
    const std::scoped_lock lock(mutex_);
    return (check_.time && Clock::now() - start_ >= *check_.time) ||
           hanging_.size() == check_.ops.size() || (check_.fail_fast && failed_ > 0);
  }

  std::string status() {
    const std::scoped_lock lock(mutex_);
    const Seconds time = Clock::now() - start_;
    return fmt::format("{}, {:.0f} a second, {} failed", counted(summary_.tally.cases, "case"),
                       static_cast<double>(summary_.tally.cases) / time.count(), failed_);
  }

  void judge_case(std::uint64_t number, Runner& runner) {
    const Case request = case_number(number);
    if (const std::scoped_lock lock(mutex_); hanging_.contains(request.op)) {
      ++summary_.tally.skipped;
      return;
    }
    const Verdict verdict = judge(request, runner, settings_.effort);
    const std::string key = verdict.finding ? key_of(request, verdict.finding->kind) : "";

    const std::scoped_lock lock(mutex_);
    summary_.tally.add(verdict);
    judged_.insert(request.op);
    if (!verdict.finding) return;
    ++failed_;
    // Every further hang would cost the timeout again.
    if (verdict.finding->kind == Kind::Hang) hanging_.insert(request.op);
    Failures& failures = failures_.try_emplace(key, number, *verdict.finding).first->second;
    if (number < failures.first) failures = {number, *verdict.finding, failures.count};
    ++failures.count;
  }

  std::vector<Reported> triage_all() {
    std::vector<Failures> earliest;
    earliest.reserve(failures_.size());
    for (const auto& [key, failures] : failures_) earliest.push_back(failures);
    std::ranges::sort(earliest, {}, &Failures::first);
    // Other jobs may have finished later cases meanwhile.
    if (check_.fail_fast && !earliest.empty()) {
      earliest.erase(earliest.begin() + 1, earliest.end());
      earliest.front().count = 1;
    }
    std::vector<Reported> reports(earliest.size());
    const auto triage_one = [&](std::uint64_t at) {
      const auto& [number, finding, count] = earliest[at];
      reports[at] = triage(case_number(number), finding,
                           fmt::format("case {} of seed {}", number, check_.seed), settings_);
      reports[at].count = count;
    };
    pool_.for_each(
        reports.size(), [&](std::uint64_t at, Runner& /*runner*/) { triage_one(at); },
        [&] { return fmt::format("shrinking {}", counted(reports.size(), "failing case")); });
    // An interrupt leaves some untouched. They are kept unshrunk.
    for (std::size_t at = 0; at < reports.size(); ++at) {
      if (reports[at].failing.op == nullptr) triage_one(at);
    }
    return reports;
  }

  /// Shrinking may show that two keys were one fault.
  void merge(Reported reported) {
    const std::string key = key_of(reported.failing, reported.finding.kind);
    const auto same = std::ranges::find(summary_.findings, key, [](const Reported& other) {
      return key_of(other.failing, other.finding.kind);
    });
    if (same == summary_.findings.end()) {
      summary_.findings.push_back(std::move(reported));
      return;
    }
    if (reported.reproduced && !same->reproduced) std::swap(reported, *same);
    same->count += reported.count;
    for (const Op* op : reported.ops) {
      if (std::ranges::find(same->ops, op) == same->ops.end()) same->ops.push_back(op);
    }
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
      for (std::size_t at = 0; at < summary_.findings.size(); ++at) {
        if (std::ranges::count(summary_.findings[at].ops, op) > 0) test.findings.push_back(at);
      }
    }
  }

  const CheckSettings& check_;
  const RunSettings& settings_;
  const Clock::time_point start_ = Clock::now();
  Pool pool_;

  std::mutex mutex_;
  Summary summary_;
  std::uint64_t failed_ = 0;
  std::map<std::string, Failures> failures_;
  std::set<const Op*> judged_;
  std::set<const Op*> hanging_;
};

}  // namespace

Summary check(const CheckSettings& check, const RunSettings& settings) {
  return Checker(check, settings).run();
}

}  // namespace tensorlaws
