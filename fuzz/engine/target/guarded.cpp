#include "engine/target/guarded.h"

#include <algorithm>
#include <cstring>

namespace tensorlaws {
namespace {

/// Eight of the widest vectors. After a larger buffer the guard is longer, to hold a stray row.
constexpr std::uint64_t kGuardBytes = 512;
constexpr std::uint64_t kLongestGuardBytes = 1 << 14;

/// Compares the range with itself shifted by one, since memcmp is vectorised.
bool is_all(WritableElements guard, Element poison) {
  const std::size_t step = size_of(guard.type);
  return guard.bytes.empty() ||
         (guard[0] == poison && std::memcmp(guard.bytes.data(), guard.bytes.data() + step,
                                            guard.bytes.size() - step) == 0);
}

std::int64_t first_other(WritableElements guard, Element poison) {
  std::int64_t at = 0;
  while (guard[at] == poison) ++at;
  return at;
}

Placement place(TensorMemory& memory, std::size_t role, std::uint64_t bytes,
                std::uint64_t alignment, const BufferLayout& layout) {
  Placement placement{.bytes = bytes,
                      .before = layout.fence == Fence::Start ? 0 : kGuardBytes,
                      .after = std::clamp(bytes, kGuardBytes, kLongestGuardBytes)};
  if (layout.fence == Fence::End) {
    placement.after = (alignment - bytes % alignment) % alignment;
    placement.region = memory.region_for(role, placement.before + bytes + placement.after);
    placement.start = placement.region.bytes - placement.after - bytes;
    return placement;
  }
  if (layout.fence == Fence::None) {
    placement.start = std::max(kGuardBytes, alignment) + layout.offset * alignment;
  }
  placement.region = memory.region_for(role, placement.start + bytes + placement.after);
  return placement;
}

}  // namespace

Guarded::Guarded(TensorMemory& memory, std::size_t role, std::uint64_t elements,
                 const BufferLayout& layout)
    : poison_(layout.poison),
      placement_(place(memory, role, elements * size_of(poison_.type),
                       std::max(size_of(poison_.type), layout.alignment), layout)),
      data_(memory.address_of(placement_.region) + placement_.start) {
  guard_before().fill(poison_);
  guard_after().fill(poison_);
}

WritableElements Guarded::guard_before() const {
  return {poison_.type, {data_ - placement_.before, placement_.before}};
}

WritableElements Guarded::guard_after() const {
  return {poison_.type, {data_ + placement_.bytes, placement_.after}};
}

void Guarded::fill_with_poison() const { WritableElements{poison_.type, bytes()}.fill(poison_); }

std::optional<std::int64_t> Guarded::first_changed_guard() const {
  if (const WritableElements after = guard_after(); !is_all(after, poison_)) {
    return static_cast<std::int64_t>(placement_.bytes / size_of(poison_.type)) +
           first_other(after, poison_);
  }
  if (const WritableElements before = guard_before(); !is_all(before, poison_)) {
    return first_other(before, poison_) - static_cast<std::int64_t>(before.size());
  }
  return std::nullopt;
}

}  // namespace tensorlaws
