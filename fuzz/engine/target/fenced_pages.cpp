#include "engine/target/fenced_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <new>

namespace tensorlaws {
namespace {

constexpr std::size_t kShortestFence = 256 << 10;
constexpr std::size_t kLongestFence = 64 << 20;
constexpr int kPrivateMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

bool lies_in(std::span<const std::byte> bytes, const std::byte* address) {
  const std::less<> before;
  return !before(address, bytes.data()) && before(address, bytes.data() + bytes.size());
}

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

FencedPages::FencedPages(std::size_t bytes, int file, std::size_t offset)
    : fence_(std::clamp(bytes, kShortestFence, kLongestFence) + page_size()) {
  void* first = mmap(nullptr, fence_ + bytes + fence_, PROT_NONE, kPrivateMapping, -1, 0);
  if (first == MAP_FAILED) throw std::bad_alloc();
  all_ = {static_cast<std::byte*>(first), fence_ + bytes + fence_};
  const int flags = MAP_FIXED | (file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS);
  if (mmap(&all_[fence_], bytes, PROT_READ | PROT_WRITE, flags, file, static_cast<off_t>(offset)) ==
      MAP_FAILED) {
    munmap(all_.data(), all_.size());
    throw std::bad_alloc();
  }
}

FencedPages::~FencedPages() { munmap(all_.data(), all_.size()); }

bool FencedPages::has_in_a_fence(const std::byte* address) const {
  return lies_in(all_, address) && !lies_in(bytes(), address);
}

bool FencedPages::open_fences(const std::byte* address) const {
  const std::span inner = all_.subspan(page_size(), all_.size() - 2 * page_size());
  return mprotect(inner.data(), inner.size(), PROT_READ | PROT_WRITE) == 0 &&
         lies_in(inner, address);
}

void FencedPages::close_fences() const {
  for (const std::span<std::byte> fence : {all_.first(fence_), all_.last(fence_)}) {
    madvise(fence.data(), fence.size(), MADV_DONTNEED);
    mprotect(fence.data(), fence.size(), PROT_NONE);
  }
}

}  // namespace tensorlaws
