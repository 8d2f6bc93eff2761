// Threads that each have a worker process for the target.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "engine/run/settings.h"

namespace tensorlaws {

class Pool {
 public:
  explicit Pool(const RunSettings& settings);

  /// Calls `work` for 0, 1, 2 and so on until `count`, an interrupt, or `stop` says so. Meanwhile
  /// it shows `status`. The first exception of any thread stops the others, and comes out here.
  void for_each(
      std::uint64_t count, const std::function<void(std::uint64_t, WorkerRunner&)>& work,
      const std::function<std::string()>& status,
      const std::function<bool()>& stop = [] { return false; });

  /// Ends the workers, and with them their GPU contexts.
  void retire() {
    for (WorkerRunner& runner : runners_) runner.retire();
  }

 private:
  const RunSettings& settings_;
  std::deque<WorkerRunner> runners_;
};

}  // namespace tensorlaws
