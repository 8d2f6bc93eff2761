#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include <cmath>
#include <functional>
#include "engine/generate/generate.h"
#include "engine/run/settings.h"

namespace tensorlaws {

/// A case of a seeded run, and its verdict.
struct Paced {
  Case test;
  Verdict verdict;
  /// It is the small case that stands in for a large one.
  bool reduced = false;
};

/// Keeps a slow target far from the timeout, without changing which case comes when. The early
/// cases of a run are kept small by their number alone. By the time that large ones come, the
/// target's speed is known, and one that would take it too long is skipped. Any thread may call it.
class Pacer {
 public:
  explicit Pacer(const RunSettings& settings) : settings_(settings) {}

  using Draw = std::function<Case(bool reduced)>;
  using Judge = std::function<Verdict(const Case&, const JudgeSettings&)>;

  Paced judge_case(std::uint64_t number, const Draw& draw, JudgeSettings judging,
                   const Judge& judge);

 private:
  /// Of one family of ops. Work is in terms and elements.
  struct Speed {
    double least_work = INFINITY;
    double most_work = 0;
    /// The time of the latest call with about the most work, and the time for each step of it.
    Seconds time{};
    Seconds latest_per_step{};
    /// The lesser of the last two, since any one call may have been stalled.
    Seconds per_step{};
  };

  bool affords(const Spec& op, double work);
  Seconds expected_time(const Spec& op, double work);
  void note(const Verdict& verdict);

  const RunSettings& settings_;
  std::mutex mutex_;
  std::map<std::string, Speed> speeds_;
};

/// Case `number` of a seeded run, or with `reduced` the small one that stands in for it.
Case draw_case(std::uint64_t seed, std::uint64_t number, bool reduced, Focus focus,
               const Declaration& target);

}  // namespace tensorlaws
