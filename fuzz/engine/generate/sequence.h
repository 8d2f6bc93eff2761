// The order of a seeded run's cases: it covers first, and then samples.
#pragma once

#include <map>
#include <mutex>

#include "engine/generate/design.h"

namespace tensorlaws {

/// Case n depends only on the seed, the focus and n. Any thread may call it.
class CaseSequence {
 public:
  /// What `focus` points to must outlive it.
  CaseSequence(std::uint64_t seed, const Focus& focus);

  struct Numbered {
    Case test;
    Purpose purpose;
  };

  Numbered at(std::uint64_t number);

  /// Whether the cases before this one include every landmark, every pair, the first large
  /// cases and some extreme values.
  bool is_covered_before(std::uint64_t number);

 private:
  enum class Phase : std::uint8_t { Opening, Large, Later };

  void plan_through(std::uint64_t turn);
  std::optional<PlannedCase> plan(std::uint64_t turn);
  std::optional<PlannedCase> next_of_any(std::optional<PlannedCase> (Design::*next)());
  Case sampled(std::uint64_t number, bool is_early) const;

  std::uint64_t seed_;
  Focus focus_;
  std::mutex mutex_;
  std::deque<Design> designs_;
  /// Those that may have more cases in this phase. They take turns.
  std::deque<Design*> active_;
  Phase phase_ = Phase::Opening;
  std::size_t large_left_ = 0;
  /// A turn is as many cases as share their shapes.
  std::uint64_t turns_planned_ = 0;
  std::uint64_t opening_turns_ = UINT64_MAX;
  std::map<std::uint64_t, PlannedCase> planned_;
};

}  // namespace tensorlaws
