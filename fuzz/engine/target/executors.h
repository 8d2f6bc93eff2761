// Executors that make a dependence on order or on threads show.
#pragma once

#include <tensorlaws/executor.h>

#include <atomic>
#include <cstdint>
#include <functional>

namespace tensorlaws {

/// Runs pieces in a shuffled order, on threads of the standard library. ThreadSanitizer
/// understands these, and not oneTBB's. A piece must not start another run.
class PlainThreads : public kernels::Executor {
 public:
  explicit PlainThreads(int threads) : threads_(threads) {}

  int threads() const override { return threads_; }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override;

 private:
  int threads_;
};

/// Counts the pieces that another executor has really run.
class CountingExecutor : public kernels::Executor {
 public:
  explicit CountingExecutor(kernels::Executor& inner) : inner_(inner) {}

  int threads() const override { return inner_.threads(); }
  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override;

  std::uint64_t count() const { return count_; }

 private:
  kernels::Executor& inner_;
  std::atomic<std::uint64_t> count_ = 0;
};

}  // namespace tensorlaws
