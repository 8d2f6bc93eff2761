#include "engine/target/guarded.h"

#include <algorithm>
#include <cstring>

namespace tensorlaws {
namespace {

/// Eight of the widest vectors. After a larger buffer the guard is longer, to hold a stray row.
constexpr std::uint64_t kGuardBytes = 512;
constexpr std::uint64_t kLongestGuardBytes = 1 << 14;

std::span<std::uint32_t> units_at(std::byte* first, std::uint64_t bytes) {
  return {reinterpret_cast<std::uint32_t*>(first), bytes / sizeof(std::uint32_t)};
}

/// Compares the range with itself shifted by one, since memcmp is vectorised.
bool is_all(std::span<const std::uint32_t> units, std::uint32_t unit) {
  return units.empty() || (units[0] == unit && std::memcmp(units.data(), units.data() + 1,
                                                           units.size_bytes() - sizeof(unit)) == 0);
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
                 std::size_t element_size, const BufferLayout& layout)
    : element_size_(element_size),
      poison_(layout.poison),
      placement_(place(memory, role, elements * element_size,
                       std::max(element_size, layout.alignment), layout)),
      data_(memory.address_of(placement_.region) + placement_.start) {
  std::ranges::fill(guard_before(), poison_);
  std::ranges::fill(guard_after(), poison_);
}

std::span<std::uint32_t> Guarded::guard_before() const {
  return units_at(data_ - placement_.before, placement_.before);
}

std::span<std::uint32_t> Guarded::guard_after() const {
  return units_at(data_ + placement_.bytes, placement_.after);
}

void Guarded::fill_with_poison() const {
  std::ranges::fill(units_at(data_, placement_.bytes), poison_);
}

std::optional<std::int64_t> Guarded::first_changed_guard() const {
  const auto changed = [this](std::uint32_t unit) { return unit != poison_; };
  const auto per_element = static_cast<std::int64_t>(element_size_ / sizeof(std::uint32_t));
  if (const std::span after = guard_after(); !is_all(after, poison_)) {
    const auto unit = std::ranges::find_if(after, changed);
    return static_cast<std::int64_t>(placement_.bytes / element_size_) +
           (unit - after.begin()) / per_element;
  }
  if (const std::span before = guard_before(); !is_all(before, poison_)) {
    const auto first = std::ranges::find_if(before, changed);
    return -((before.end() - first + per_element - 1) / per_element);
  }
  return std::nullopt;
}

}  // namespace tensorlaws
