// An access outside a buffer, in words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "engine/target/fenced_pages.h"

namespace tensorlaws {

/// "position 21 of the output was written, 1 element past the end of its 21". A buffer whose
/// elements have a size of 1 is described in bytes.
std::string show_access(std::string_view buffer, std::uint64_t bytes, std::size_t element_size,
                        std::int64_t byte_offset, std::string_view verb);

/// A buffer, and the pages that it lies in.
struct FencedBuffer {
  std::string_view name;
  std::span<const std::byte> bytes;
  std::size_t element_size = 1;
  std::shared_ptr<const FencedPages> pages;
  /// Even a worker lets a write to its fences through, since its guards then show where that began.
  bool absorbs_writes = false;
};

}  // namespace tensorlaws
