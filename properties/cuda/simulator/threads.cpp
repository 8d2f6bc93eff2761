// Runs a block's threads one at a time. Each runs to its next barrier before another starts, so a
// missing barrier gives wrong values every time.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <array>
#include <climits>
#include <cstdint>
#include <utility>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator {
namespace {

constexpr std::int64_t kMostThreads = 1024;

struct Fiber {
  ucontext_t context;
  dim3 thread;
  std::array<std::byte, 1 << 15> stack;
};

std::array<Fiber, kMostThreads> fibers;
ucontext_t scheduler;
Fiber* running = nullptr;
std::vector<Fiber*> at_barrier;
const std::function<void()>* kernel = nullptr;
std::int64_t unstarted = 0;

std::int64_t volume(const dim3& size) { return std::int64_t{size.x} * size.y * size.z; }

dim3 place_in(const dim3& size, std::int64_t number) {
  if (size.y == 1 && size.z == 1) return {static_cast<unsigned>(number), 0, 0};
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

/// A thread that reaches no barrier passes its fiber on to the next. Threads and blocks run from
/// last to first, so that a write past a thread's own cells is not overwritten and hidden.
void start_threads() {
  while (unstarted > 0) {
    threadIdx = place_in(blockDim, --unstarted);
    (*kernel)();
  }
}

void resume(Fiber& fiber) {
  running = &fiber;
  threadIdx = fiber.thread;
  swapcontext(&scheduler, &fiber.context);
}

void run_block() {
  unstarted = volume(blockDim);
  for (Fiber* fiber = fibers.data(); unstarted > 0; ++fiber) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = {.ss_sp = fiber->stack.data(), .ss_size = fiber->stack.size()};
    fiber->context.uc_link = &scheduler;
    makecontext(&fiber->context, start_threads, 0);
    resume(*fiber);
  }
  while (!at_barrier.empty()) {
    for (Fiber* fiber : std::exchange(at_barrier, {})) resume(*fiber);
  }
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  if (volume(grid) == 0 || grid.x > INT_MAX || grid.y > 65535 || grid.z > 65535 ||
      volume(block) == 0 || volume(block) > kMostThreads) {
    return cudaErrorInvalidValue;
  }
  return queue(config.stream, [=, thread = std::move(thread)] {
    kernel = &thread;
    gridDim = grid;
    blockDim = block;
    for (std::int64_t number = volume(grid); number-- > 0;) {
      blockIdx = place_in(grid, number);
      run_block();
    }
  });
}

}  // namespace simulator

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  using namespace simulator;
  running->thread = threadIdx;
  at_barrier.push_back(running);
  swapcontext(&running->context, &scheduler);
}
