#pragma once

#include <algorithm>
#include <chrono>

#include "engine/support/interrupt.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// Counts only the time during which this process was running, so that a machine that slept, or a
/// job that was stopped and continued, does not make the target seem to hang.
class Countdown {
 public:
  explicit Countdown(Seconds timeout) : left_(timeout) {}

  bool keep_waiting() {
    if (interrupted()) throw Interrupted{};
    const Clock::time_point now = Clock::now();
    left_ -= std::min<Seconds>(now - last_, Seconds(0.5));
    last_ = now;
    return !is_over();
  }

  bool is_over() const { return left_ <= Seconds::zero(); }

 private:
  using Clock = std::chrono::steady_clock;

  Seconds left_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace tensorlaws
