#include "engine/target/gpu/copies.h"

namespace tensorlaws {
namespace {

/// Blocks for regions up to this size stay, so that addresses repeat from call to call.
constexpr std::uint64_t kMostKept = 4 << 20;

/// The bytes of the region that have a copy. A large region may be half empty.
std::pair<std::uint64_t, std::uint64_t> copied_part(const Placement& placement) {
  constexpr std::uint64_t kPage = 4096;
  if (placement.region.bytes <= kMostKept) return {0, placement.region.bytes};
  const std::uint64_t end = placement.start + placement.bytes + placement.after;
  return {(placement.start - placement.before) / kPage * kPage, (end + kPage - 1) / kPage * kPage};
}

}  // namespace

void GpuCopies::send() {
  static Blocks& kept = *new Blocks;
  for (const Placement& placement : step_.buffers()) {
    const std::pair key(placement.region.offset, placement.region.bytes);
    std::shared_ptr<Gpu::Block>& block =
        (placement.region.bytes <= kMostKept ? kept : blocks_)[key];
    const auto [begin, end] = copied_part(placement);
    if (!block) block = the_gpu().allocate(end - begin);

    blocks_[key] = block;
  }
  for (const Placement& placement : step_.buffers()) {
    the_gpu().upload(with_guards(memory_, placement), address_of(placement) - placement.before);
  }
  the_gpu().wait();
}

std::byte* GpuCopies::address_of(const Placement& placement) const {
  const Region& region = placement.region;
  const std::span<std::byte> block = blocks_.at({region.offset, region.bytes})->bytes();
  // A GPU's pages are larger, so a buffer can touch only one end of its block.
  const bool starts_at_fence = placement.before == 0;
  const auto [begin, end] = copied_part(placement);
  return (starts_at_fence ? block : block.last(end - begin)).data() + (placement.start - begin);
}

void GpuCopies::bring_back() const {
  the_gpu().wait();
  for (const Placement& placement : step_.buffers()) {
    the_gpu().download(address_of(placement) - placement.before, with_guards(memory_, placement));
  }
  the_gpu().wait();
}

}  // namespace tensorlaws
