// Memory for the arrays that a function under test allocates itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "array.h"
#include "engine/target/access.h"

namespace tensorlaws::python {

/// A write beside a buffer that a function allocated.
struct WriteBeside {
  std::uintptr_t buffer;
  std::uint64_t bytes;
  /// From the buffer's start.
  std::int64_t offset;
};

inline constexpr std::string_view kAllocatedBuffer = "a buffer that the function allocated";

/// Each block starts as poison, and lies between guards and fences. Any thread may call it.
class GuardedHeap : public ArrayAllocator {
 public:
  void set_poison(std::uint32_t poison);

  void* allocate(std::size_t bytes, bool zeroed) override;
  void* reallocate(void* data, std::size_t bytes) override;
  void release(void* data) override;

  /// The first since the last call, beside a block that was released or is still in use.
  std::optional<WriteBeside> take_stray_write();

  std::optional<FencedBuffer> locate(const std::byte* address);

 private:
  using Pages = std::shared_ptr<const FencedPages>;

  struct Block {
    Pages pages;
    std::span<std::byte> data;
    std::uint32_t poison;

    /// The data, with a guard on each side.
    std::span<std::byte> with_guards() const;
  };

  /// Null if there can be no more.
  Pages take_pages(std::size_t bytes);
  /// Notes a change in the guards, and undoes it.
  void check(const Block& block);

  std::recursive_mutex mutex_;
  std::uint32_t poison_ = 0;
  std::map<const void*, Block> blocks_;
  /// Pages that were released, by their size.
  std::multimap<std::size_t, Pages> spare_;
  std::size_t spare_bytes_ = 0;
  std::optional<WriteBeside> stray_write_;
};

}  // namespace tensorlaws::python
