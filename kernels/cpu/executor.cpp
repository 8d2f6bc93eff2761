#include "tensorlaws/executor.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>

#include <stdexcept>

namespace tensorlaws::kernels {
namespace {

class CurrentArena : public Executor {
 public:
  int threads() const override { return tbb::this_task_arena::max_concurrency(); }

  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    // The simple partitioner makes each piece a task of its own, as `splits` promises.
    tbb::parallel_for(std::int64_t{0}, pieces, piece, tbb::simple_partitioner());
  }
};

class OwnArena : public Executor {
 public:
  explicit OwnArena(int threads) : arena_(threads) {}

  int threads() const override { return arena_.max_concurrency(); }

  void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) override {
    arena_.execute([&] { default_executor().run(pieces, piece); });
  }

 private:
  tbb::task_arena arena_;
};

}  // namespace

Executor& default_executor() {
  static CurrentArena executor;
  return executor;
}

std::unique_ptr<Executor> make_executor(int threads) {
  if (threads < 1) throw std::invalid_argument("tensorlaws: an executor needs at least one thread");
  return std::make_unique<OwnArena>(threads);
}

}  // namespace tensorlaws::kernels
