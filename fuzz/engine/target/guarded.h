#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/case/case.h"
#include "engine/target/memory.h"

namespace tensorlaws {

/// Where a buffer lies in its region, in bytes, and how long the guards on its two sides are.
struct Placement {
  Region region;
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

inline std::span<std::byte> with_guards(TensorMemory& memory, const Placement& placement) {
  return {memory.address_of(placement.region) + placement.start - placement.before,
          placement.before + placement.bytes + placement.after};
}

/// What decides where a buffer lies.
struct BufferLayout {
  Fence fence = Fence::None;
  int offset = 0;
  std::size_t alignment = 1;
  std::uint32_t poison = 0;
};

/// An element whose bytes repeat the poison's.
constexpr Element poison_element(DType type, std::uint32_t poison) {
  return {type, (std::uint64_t{poison} << 32U | poison) >> (64 - 8 * size_of(type))};
}

/// A buffer between two guards, which repeat the poison. A write to a guard is seen afterwards. A
/// read of one gives poison, and stops the target under AddressSanitizer or where the guard is a
/// fence.
class Guarded {
 public:
  /// Buffers that are in use at once need different roles. The contents are left as they are.
  Guarded(TensorMemory& memory, std::size_t role, std::uint64_t elements, std::size_t element_size,
          const BufferLayout& layout);

  const Placement& placement() const { return placement_; }
  std::span<std::byte> bytes() const { return {data_, placement_.bytes}; }

  void fill_with_poison() const;

  /// The element at which a guard has changed, counted from the buffer's start.
  std::optional<std::int64_t> first_changed_guard() const;

 private:
  std::span<std::uint32_t> guard_before() const;
  std::span<std::uint32_t> guard_after() const;

  std::size_t element_size_;
  std::uint32_t poison_;
  Placement placement_;
  std::byte* data_;
};

}  // namespace tensorlaws
