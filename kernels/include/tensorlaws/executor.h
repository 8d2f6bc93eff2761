// Where the kernels' pieces of work run.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace tensorlaws::kernels {

namespace internal {
class Device;
}  // namespace internal

/// Implement this to run the kernels on a thread pool of your own.
class Executor {
 public:
  virtual ~Executor() = default;

  /// How many pieces can run at once. The kernels split their work accordingly.
  virtual int threads() const = 0;

  /// Calls `piece` once for each of 0 to `pieces` - 1, in any order and on any threads, and returns
  /// when all have ended.
  virtual void run(std::int64_t pieces, const std::function<void(std::int64_t)>& piece) = 0;

  /// Internal: the GPU that the pieces queue their work on, if there is one.
  virtual internal::Device* internal_device() { return nullptr; }
};

/// oneTBB, on the calling thread's arena: by default all cores.
Executor& default_executor();

/// oneTBB, on at most `threads` threads. Throws std::invalid_argument below 1.
std::unique_ptr<Executor> make_executor(int threads);

}  // namespace tensorlaws::kernels
