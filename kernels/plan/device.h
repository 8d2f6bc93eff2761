// A processor with memory of its own, behind an executor.
#pragma once

#include <functional>

#include "plan/work.h"

namespace tensorlaws::kernels::internal {

/// Queues the writing of a range that is not empty.
using WriteRange = std::function<void(const Range&)>;
using WriteRanges = std::function<void(const WriteRange&)>;

/// Every pointer that it is given is into its memory.
class Device {
 public:
  virtual ~Device() = default;

  /// Whether every entry is from 0 to `extent` - 1. It waits for all that is queued.
  virtual bool all_below(const Entries& entries, int64_t extent) = 0;

  /// Queues what all ranges of the work share, and then calls `write_ranges`.
  virtual void write(const Work& work, const WriteRanges& write_ranges) = 0;

  /// Queues the writing of +0.0.
  virtual void clear(std::span<float> out) = 0;
};

}  // namespace tensorlaws::kernels::internal
