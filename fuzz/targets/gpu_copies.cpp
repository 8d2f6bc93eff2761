#include "targets/gpu_copies.h"

namespace tensorlaws {

bool GpuCopies::send() {
  // Small blocks stay, so that addresses repeat from call to call.
  constexpr std::uint64_t kMostKept = 4 << 20;
  static Blocks& kept = *new Blocks;
  for (const Placement& placement : step_.buffers()) {
    const std::pair key(placement.region.offset, placement.region.bytes);
    std::shared_ptr<Gpu::Block>& block =
        placement.region.bytes <= kMostKept ? kept[key] : blocks_[key];
    if (!block) block = the_gpu().allocate(placement.region.bytes);
    if (!block) return false;
    blocks_[key] = block;
  }
  for (const Placement& placement : step_.buffers()) {
    the_gpu().upload(with_guards(memory_, placement), address_of(placement) - placement.before);
  }
  the_gpu().wait();
  return true;
}

std::byte* GpuCopies::address_of(const Placement& placement) const {
  const Region& region = placement.region;
  const std::span<std::byte> block = blocks_.at({region.offset, region.bytes})->bytes();
  // A GPU's pages are larger, so a region can touch only one end of its block.
  const bool starts_at_fence = placement.before == 0;
  return (starts_at_fence ? block : block.last(region.bytes)).data() + placement.start;
}

void GpuCopies::bring_back() const {
  the_gpu().wait();
  for (const Placement& placement : step_.buffers()) {
    the_gpu().download(address_of(placement) - placement.before, with_guards(memory_, placement));
  }
  the_gpu().wait();
}

}  // namespace tensorlaws
