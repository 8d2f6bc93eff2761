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
  /// It has the buffer's type.
  Element poison;
};

/// A buffer between two guards, which repeat the poison. A write to a guard is seen afterwards. A
/// read of one gives poison, and stops the target under AddressSanitizer or where the guard is a
/// fence.
class Guarded {
 public:
  /// Buffers that are in use at once need different roles. The contents are left as they are.
  Guarded(TensorMemory& memory, std::size_t role, std::uint64_t elements,
          const BufferLayout& layout);

  const Placement& placement() const { return placement_; }
  std::span<std::byte> bytes() const { return {data_, placement_.bytes}; }

  void fill_with_poison() const;

  /// The element at which a guard has changed, counted from the buffer's start.
  std::optional<std::int64_t> first_changed_guard() const;

 private:
  WritableElements guard_before() const;
  WritableElements guard_after() const;

  Element poison_;
  Placement placement_;
  std::byte* data_;
};

}  // namespace tensorlaws
