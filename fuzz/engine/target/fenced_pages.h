#pragma once

#include <cstddef>
#include <span>

namespace tensorlaws {

std::size_t page_size();

/// Pages of memory between two fences, which are stretches of pages that cannot be accessed. A
/// fence is about as long as the memory, so that a loop which runs twice as far as it should ends
/// in one.
class FencedPages {
 public:
  /// Private memory, or part of a shared file. Throws a std::bad_alloc, and leaves errno set.
  explicit FencedPages(std::size_t bytes, int file = -1, std::size_t offset = 0);
  FencedPages(const FencedPages&) = delete;
  FencedPages& operator=(const FencedPages&) = delete;
  ~FencedPages();

  std::span<std::byte> bytes() const { return all_.subspan(fence_, all_.size() - 2 * fence_); }

  bool has_in_a_fence(const std::byte* address) const;

  /// Lets the fences be accessed, except for their outermost pages. Returns whether `address` can
  /// be.
  bool open_fences(const std::byte* address) const;
  void close_fences() const;

 private:
  std::size_t fence_;
  std::span<std::byte> all_;
};

}  // namespace tensorlaws
