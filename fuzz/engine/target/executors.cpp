#include "engine/target/executors.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

/// A thread that waits for tasks, since starting one costs more than judging a small case.
class Helper {
 public:
  ~Helper() {
    start({});
    thread_.join();
  }

  /// The last task must have ended. An empty one ends the thread.
  void start(std::packaged_task<void()> task) {
    {
      const std::scoped_lock lock(mutex_);
      task_ = std::move(task);
    }
    given_.notify_one();
  }

 private:
  void serve() {
    for (std::packaged_task<void()> task = take(); task.valid(); task = take()) task();
  }

  std::packaged_task<void()> take() {
    std::unique_lock lock(mutex_);
    given_.wait(lock, [this] { return task_.has_value(); });
    return *std::exchange(task_, std::nullopt);
  }

  std::mutex mutex_;
  std::condition_variable given_;
  std::optional<std::packaged_task<void()>> task_;
  std::thread thread_{&Helper::serve, this};
};

}  // namespace

void PlainThreads::run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) {
  // The last piece comes first, and the rest are shuffled the same way on every platform. So no
  // order of two or more pieces is the natural one, and a finding on one thread replays.
  std::vector<std::int64_t> order(pieces);
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::int64_t at = 2; at < pieces; ++at) {
    std::swap(order[at], order[1 + random_bits(pieces, at) % at]);
  }
  // Fixed shares, so that every thread has work however late it starts.
  const auto run_share = [&](std::int64_t first) {
    for (std::int64_t at = first; at < pieces; at += threads_) piece(order[at]);
  };
  static thread_local std::deque<Helper> helpers;
  const std::int64_t shares = std::min<std::int64_t>(threads_, pieces);
  if (shares <= 1) return run_share(0);
  while (std::ssize(helpers) < shares - 1) helpers.emplace_back();
  std::vector<std::future<void>> results;
  for (std::int64_t first = shares - 1; first >= 0; --first) {
    std::packaged_task<void()> task([&run_share, first] { run_share(first); });
    results.push_back(task.get_future());
    if (first == 0) {
      task();
    } else {
      helpers[first - 1].start(std::move(task));
    }
  }
  // All must have ended before the first exception leaves.
  for (const std::future<void>& result : results) result.wait();
  for (std::future<void>& result : results) result.get();
}

void CountingExecutor::run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) {
  inner_.run(pieces, [&](std::int64_t number) {
    piece(number);
    // Relaxed, or the count itself would order the pieces and hide their races.
    count_.fetch_add(1, std::memory_order_relaxed);
  });
}

}  // namespace tensorlaws
