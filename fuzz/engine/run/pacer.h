#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "engine/generate/generate.h"
#include "engine/run/settings.h"

namespace tensorlaws {

/// Keeps a slow target's large cases to about half of the time, and far from the timeout. It learns
/// the speed of each family as it goes. Any thread may call it.
class Pacer {
 public:
  explicit Pacer(const RunSettings& settings) : settings_(settings) {}

  bool affords(const Spec& op, double work);
  void note(const Spec& op, const Verdict& verdict);

 private:
  struct Speed {
    /// The terms and elements of the largest call so far.
    double work = 0x1p12;
    Seconds per_step{1e-9};
  };

  const RunSettings& settings_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::map<std::string, Speed> speeds_;
  Seconds spent_{};
};

/// Case `number` of a seeded run, or with `reduced` the small one that stands in for it.
Case draw_case(std::uint64_t seed, std::uint64_t number, bool reduced, Focus focus,
               const Declaration& target);

}  // namespace tensorlaws
