#include "engine/run/earlier_calls.h"

#include <algorithm>
#include <span>

#include "engine/generate/earlier.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kGuesses = 100;
constexpr std::size_t kMostRepeats = 256;
/// Bounds the search through a long history.
constexpr std::size_t kMostCalls = 1 << 15;
constexpr std::size_t kCallsPerProcess = 32;

Case as_earlier(Case test) {
  test.after.clear();
  test.expect.reset();
  test.finding.reset();
  return test;
}

class HistorySearch {
 public:
  HistorySearch(const Case& failing, const RunSettings& settings)
      : case_(failing),
        declaration_(settings.declaration),
        shapes_(*settings.shapes),
        judging_(settings.judging),
        runner_(settings.worker) {
    judging_.diagnoses = false;
  }

  std::optional<Case> run(const History& history) && {
    if (!guess_one() && !repeat_itself() && !replay(history())) return std::nullopt;
    thin_out();
    return std::move(case_);
  }

 private:
  bool fails(const Case& candidate) {
    return judge(candidate, runner_, judging_).finding.has_value();
  }

  /// Keeps the calls if the case fails after them in a new process.
  bool fails_after(std::vector<Case> calls) {
    calls_ += calls.size() + kCallsPerProcess;
    Case candidate = case_;
    candidate.after = std::move(calls);
    runner_.retire();
    if (!fails(candidate)) return false;
    case_ = std::move(candidate);
    return true;
  }

  bool guess_one() {
    Case candidate = case_;
    for (std::uint64_t guess = 0; guess < kGuesses; ++guess) {
      SeededChoices choices(0, guess);
      candidate.after = {draw_earlier(choices, case_, declaration_, shapes_)};
      if (fails(candidate) && fails_after(candidate.after)) return true;
    }
    return false;
  }

  bool repeat_itself() {
    const Case alone = as_earlier(case_);
    runner_.retire();
    for (std::size_t before = 0; before < kMostRepeats; ++before) {
      if (fails(alone)) return fails_after(std::vector(before, alone));
    }
    return false;
  }

  /// Replays longer and longer suffixes of the history.
  bool replay(const std::vector<Case>& history) {
    std::vector<Case> calls;
    for (const Case& earlier : history) {
      calls.insert(calls.end(), earlier.after.begin(), earlier.after.end());
      calls.push_back(as_earlier(earlier));
    }
    calls.insert(calls.end(), case_.after.begin(), case_.after.end());
    for (std::size_t length = 1; length < 2 * calls.size(); length *= 2) {
      const std::span last = std::span(calls).last(std::min(length, calls.size()));
      if (fails_after({last.begin(), last.end()})) return true;
    }
    return false;
  }

  /// Leaves out ever shorter stretches of the calls.
  void thin_out() {
    calls_ = 0;
    for (auto length = std::ssize(case_.after) / 2; length > 0; length /= 2) {
      for (std::ptrdiff_t from = 0; from < std::ssize(case_.after) && calls_ < kMostCalls;) {
        std::vector<Case> fewer = case_.after;
        fewer.erase(fewer.begin() + from,
                    fewer.begin() + std::min(from + length, std::ssize(fewer)));
        if (!fails_after(std::move(fewer))) from += length;
      }
    }
  }

  Case case_;
  const Declaration& declaration_;
  const ShapeGenerators& shapes_;
  JudgeSettings judging_;
  WorkerRunner runner_;
  std::size_t calls_ = 0;
};

}  // namespace

std::optional<Case> with_earlier_calls(const Case& failing, const History& history,
                                       const RunSettings& settings) {
  return HistorySearch(failing, settings).run(history);
}

}  // namespace tensorlaws
