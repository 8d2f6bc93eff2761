// A step's buffers in a GPU's memory. The guards and the poison go there and come back with the
// values, so the judge sees a GPU's work as it sees a CPU's.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <utility>

#include "engine/target/gpu/gpu.h"
#include "engine/target/runner.h"

namespace tensorlaws {

/// Its functions throw GpuFault or GpuFull.
class GpuCopies {
 public:
  GpuCopies(TensorMemory& memory, const PlacedCall& step) : memory_(memory), step_(step) {}

  /// When it returns, any stream can use the buffers.
  void send();

  /// The GPU address of the buffer's first value, with the same alignment and fence as on the host.
  std::byte* address_of(const Placement& placement) const;

  /// Waits for the call's work first.
  void bring_back() const;

 private:
  using Blocks = std::map<std::pair<std::uint64_t, std::uint64_t>, std::shared_ptr<Gpu::Block>>;

  TensorMemory& memory_;
  const PlacedCall& step_;
  /// By the offset and the size of their regions.
  Blocks blocks_;
};

}  // namespace tensorlaws
