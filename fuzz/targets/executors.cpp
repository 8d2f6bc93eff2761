#include "targets/executors.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <vector>

#include "case/seeded.h"

namespace tensorlaws {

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
  std::vector<std::future<void>> others;
  for (std::int64_t first = 1; first < std::min<std::int64_t>(threads_, pieces); ++first) {
    others.push_back(std::async(std::launch::async, run_share, first));
  }
  run_share(0);
  for (std::future<void>& other : others) other.get();
}

void CountingExecutor::run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) {
  inner_.run(pieces, [&](std::int64_t number) {
    piece(number);
    // Relaxed, or the count itself would order the pieces and hide their races.
    count_.fetch_add(1, std::memory_order_relaxed);
  });
}

}  // namespace tensorlaws
