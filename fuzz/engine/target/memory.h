// The memory in which a target gets its tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "engine/support/descriptor.h"
#include "engine/target/fenced_pages.h"

namespace tensorlaws {

/// Whole pages of the memory. Each process maps them between two fences.
struct Region {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// The judge's process lays out and inspects the buffers, so a target can corrupt nothing else.
class TensorMemory {
 public:
  /// For a target in this process.
  TensorMemory() = default;
  /// For a worker. `file` comes from the parent's `shared()` memory.
  explicit TensorMemory(Descriptor file) : file_(std::move(file)) {}
  static TensorMemory shared();

  const Descriptor& file() const { return file_; }

  /// Returns the same region for the same role and a similar size, so that addresses repeat from
  /// call to call. Throws a UserError if the system is out of memory.
  Region region_for(std::size_t role, std::uint64_t bytes);

  const std::shared_ptr<const FencedPages>& pages_of(const Region& region);
  std::byte* address_of(const Region& region) { return pages_of(region)->bytes().data(); }

  /// Gives the pages of large regions back to the system.
  void trim();

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::map<std::pair<std::size_t, std::uint64_t>, Region> regions_;
  std::map<std::uint64_t, std::shared_ptr<const FencedPages>> mappings_;
  std::vector<Region> to_trim_;
};

}  // namespace tensorlaws
