#pragma once

#include <chrono>
#include <cmath>
#include <map>
#include <mutex>
#include <string>

#include "engine/generate/design.h"
#include "engine/run/settings.h"

namespace tensorlaws {

/// Keeps a slow target far from the timeout, without changing which case comes when. A run's first
/// cases grow in steps, so the target's speed is known before each larger one, and one that would
/// take it too long is skipped. Any thread may call it.
class Pacer {
 public:
  explicit Pacer(const RunSettings& settings) : settings_(settings) {}

  /// The settings to judge a case of this op with.
  JudgeSettings paced(JudgeSettings judging, const Spec& op, Purpose purpose);

  void note(const Verdict& verdict);

 private:
  /// Of one family of ops. Work is in terms and elements.
  struct Speed {
    double least_work = INFINITY;
    double most_work = 0;
    /// What a call takes whatever its size, as the mean of the small ones.
    Seconds overhead{};
    double small_calls = 0;
    /// Of the latest call with about the most work: that work, and its time beyond the overhead.
    double latest_work = 0;
    Seconds latest_time{};
    Seconds per_step{};
  };

  bool affords(const Spec& op, Purpose purpose, double work);
  Seconds expected_time(const Spec& op, double work);

  const RunSettings& settings_;
  std::mutex mutex_;
  std::map<std::string, Speed> speeds_;
};

}  // namespace tensorlaws
