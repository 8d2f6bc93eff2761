#include "engine/run/pool.h"

#include <atomic>
#include <future>
#include <vector>

#include "engine/support/interrupt.h"

namespace tensorlaws {

Pool::Pool(const RunSettings& settings) : settings_(settings) {
  for (int job = 0; job < settings.jobs; ++job) runners_.emplace_back(settings.worker);
}

void Pool::for_each(std::uint64_t count,
                    const std::function<void(std::uint64_t, WorkerRunner&)>& work,
                    const std::function<std::string()>& status, const std::function<bool()>& stop) {
  std::atomic<std::uint64_t> next = 0;
  std::atomic<bool> failed = false;
  const auto take_turns = [&](WorkerRunner& runner) {
    try {
      while (!failed && !interrupted() && !stop()) {
        const std::uint64_t number = next++;
        if (number >= count) return;
        work(number, runner);
      }
    } catch (const Interrupted&) {
      return;
    } catch (...) {
      failed = true;
      throw;
    }
  };
  std::vector<std::future<void>> threads;
  threads.reserve(runners_.size());
  for (WorkerRunner& runner : runners_) {
    threads.push_back(std::async(std::launch::async, take_turns, std::ref(runner)));
  }
  for (std::future<void>& thread : threads) {
    while (thread.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      settings_.progress(status());
    }
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace tensorlaws
