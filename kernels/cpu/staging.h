// Memory for cells that wait to be converted to the output's type.
#pragma once

#include <functional>
#include <memory>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// Room for `cells` floats: the thread's own buffer if they are at most kStagedCells, and otherwise
/// new memory. A thread may have only one at a time.
class Staging {
 public:
  explicit Staging(int64_t cells);

  float* floats() const { return floats_; }

 private:
  std::unique_ptr<float[]> allocated_;
  float* floats_;
};

/// For a copy, whose `write` can only write cells of its source's `type`, into an output of another
/// type. The cells are written into staging, `at_once` at a time, and converted from there.
void write_converted(Type type, Isa isa, const TypedRange& range, int64_t at_once, bool streamed,
                     const std::function<void(const TypedRange&)>& write);

}  // namespace tensorlaws::kernels::internal
