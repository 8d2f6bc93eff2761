#pragma once

#include <mutex>

#include "engine/judge/judge.h"

namespace tensorlaws {

/// How long a run goes on that was given no limit. Where the time goes into judging, the target is
/// not slow, and an early end would cost it the rare cases. Any thread may call it.
class Patience {
 public:
  /// A case took `whole`, of which the target had `in_target`.
  void note(Seconds in_target, Seconds whole) {
    const std::scoped_lock lock(mutex_);
    in_target_ += in_target;
    whole_ += whole;
  }

  bool is_spent(Seconds elapsed) {
    const std::scoped_lock lock(mutex_);
    return elapsed >= (2 * in_target_ > whole_ ? kForSlowTarget : kForSlowJudging);
  }

 private:
  static constexpr Seconds kForSlowTarget{60};
  static constexpr Seconds kForSlowJudging{300};

  std::mutex mutex_;
  Seconds in_target_{};
  Seconds whole_{};
};

}  // namespace tensorlaws
