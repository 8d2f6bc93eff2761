// The interface to a GPU, which an executor exposes through `internal_device()`.
#pragma once

#include <functional>

#include "plan/work.h"

namespace tensorlaws::kernels::internal {

/// Queues the work for a non-empty range of the output.
using WriteRange = std::function<void(const TypedRange&)>;
/// Calls its argument once for each range to be written.
using WriteRanges = std::function<void(const WriteRange&)>;

/// Every pointer passed to it must point into device memory.
class Device {
 public:
  virtual ~Device() = default;

  /// Whether every index is from 0 to `size` - 1. It waits for all queued work.
  virtual bool all_below(const Entries& indices, int64_t size) = 0;

  /// Queues the setup that all ranges share, such as a sort, and then calls `write_ranges`.
  virtual void write(const Work& work, const WriteRanges& write_ranges) = 0;

  /// Queues a fill with +0.0.
  virtual void clear(const TypedRange& range) = 0;
};

}  // namespace tensorlaws::kernels::internal
