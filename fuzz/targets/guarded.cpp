#include "targets/guarded.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <vector>

namespace tensorlaws {
namespace {

/// Eight of the widest vectors.
constexpr std::size_t kGuardBytes = 512;
constexpr std::align_val_t kAlignment{64};

std::span<std::uint32_t> words_of(std::span<std::byte> bytes) {
  return {reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / sizeof(std::uint32_t)};
}

/// By memcmp, which is vectorised: each word equals the next.
bool is_all(std::span<const std::uint32_t> words, std::uint32_t word) {
  return words.empty() || (words[0] == word && std::memcmp(words.data(), words.data() + 1,
                                                           words.size_bytes() - sizeof(word)) == 0);
}

const auto kPage = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

/// `bytes` of zeros, in whole pages, between two pages that cannot be read.
std::shared_ptr<std::byte> map_fenced(std::size_t bytes) {
  const std::size_t size = kPage + bytes + kPage;
  void* pages = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  std::shared_ptr<std::byte> open(static_cast<std::byte*>(pages) + kPage,
                                  [pages, size](std::byte* /*open*/) { munmap(pages, size); });
  if (mprotect(open.get(), bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  return open;
}

/// The same, but single pages are used again: mapping one costs more than a small case.
std::shared_ptr<std::byte> fenced(std::size_t bytes) {
  if (bytes > kPage) return map_fenced(bytes);
  static thread_local std::vector<std::shared_ptr<std::byte>> pages;
  const auto unused = std::ranges::find(pages, 1, &std::shared_ptr<std::byte>::use_count);
  if (unused == pages.end()) return pages.emplace_back(map_fenced(kPage));
  std::memset(unused->get(), 0, kPage);
  return *unused;
}

}  // namespace

Guarded::Guarded(std::size_t elements, std::size_t element_size, const Schedule& schedule,
                 std::uint32_t poison)
    : element_size_(element_size), poison_(poison) {
  data_ = allocate(elements * element_size, schedule, schedule.offset * element_size);
  std::ranges::fill(words_of(whole_), poison);
  seal(true);
}

Guarded::~Guarded() { seal(false); }

std::span<std::byte> Guarded::allocate(std::size_t bytes, const Schedule& schedule,
                                       std::size_t offset_bytes) {
  if (schedule.fence == Fence::None) {
    const std::size_t size = kGuardBytes + offset_bytes + bytes + kGuardBytes;
    memory_.reset(static_cast<std::byte*>(operator new(size, kAlignment)),
                  [](std::byte* memory) { operator delete(memory, kAlignment); });
    whole_ = {memory_.get(), size};
    return whole_.subspan(kGuardBytes + offset_bytes, bytes);
  }
  const std::size_t open = (bytes + kGuardBytes + kPage - 1) / kPage * kPage;
  memory_ = fenced(open);
  const std::span<std::byte> opened(memory_.get(), open);
  const bool at_end = schedule.fence == Fence::End;
  whole_ = at_end ? opened.last(kGuardBytes + bytes) : opened.first(bytes + kGuardBytes);
  return at_end ? whole_.last(bytes) : whole_.first(bytes);
}

void Guarded::seal(bool sealed) const {
  for (const std::span<std::byte> guard :
       {std::span(whole_.begin(), data_.begin()), std::span(data_.end(), whole_.end())}) {
    ASAN_UNPOISON_MEMORY_REGION(guard.data(), guard.size());
    if (sealed) ASAN_POISON_MEMORY_REGION(guard.data(), guard.size());
  }
}

std::optional<std::int64_t> Guarded::breach() const {
  seal(false);
  const auto changed = [this](std::uint32_t word) { return word != poison_; };
  const std::span<std::uint32_t> before = words_of({whole_.begin(), data_.begin()});
  const std::span<std::uint32_t> after = words_of({data_.end(), whole_.end()});
  const auto per_element = static_cast<std::int64_t>(element_size_ / sizeof(std::uint32_t));
  std::optional<std::int64_t> element;
  if (!is_all(after, poison_)) {
    const auto word = std::ranges::find_if(after, changed);
    element = (std::ssize(words_of(data_)) + (word - after.begin())) / per_element;
  } else if (!is_all(before, poison_)) {
    const auto first = std::ranges::find_if(before, changed);
    element = -((before.end() - first + per_element - 1) / per_element);
  }
  seal(true);
  return element;
}

}  // namespace tensorlaws
