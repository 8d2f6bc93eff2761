#include "guarded_heap.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace tensorlaws::python {
namespace {

constexpr std::size_t kHeapGuardBytes = 512;
/// As PyTorch aligns its tensors.
constexpr std::size_t kHeapAlignment = 64;
constexpr std::size_t kLargestSpare = 16 << 20;
constexpr std::size_t kMostSpareBytes = 64 << 20;

/// Each block takes three of the 65,530 mappings that a process may have. Past this, blocks come
/// from malloc.
constexpr int kMostBlocks = 8192;
std::atomic<int> blocks_in_use = 0;

/// The byte that repeating the poison puts at this address.
std::byte poison_at(const std::byte* address, std::uint32_t poison) {
  return std::bit_cast<std::array<std::byte, sizeof(poison)>>(
      poison)[reinterpret_cast<std::uintptr_t>(address) % sizeof(poison)];
}

/// `bytes` must start at a multiple of 4.
void fill_with(std::span<std::byte> bytes, std::uint32_t poison) {
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / sizeof(poison),
              poison);
}

/// Compares the guard with itself shifted by one unit, since memcmp is vectorised.
bool is_intact(std::span<const std::byte> guard, std::uint32_t poison) {
  const auto is_poison = [=](const std::byte& one) { return one == poison_at(&one, poison); };
  return std::ranges::all_of(guard.first(sizeof(poison)), is_poison) &&
         std::memcmp(guard.data(), guard.data() + sizeof(poison), guard.size() - sizeof(poison)) ==
             0;
}

}  // namespace

std::span<std::byte> GuardedHeap::Block::with_guards() const {
  return {data.data() - kHeapGuardBytes, std::to_address(pages->bytes().end())};
}

void GuardedHeap::set_poison(std::uint32_t poison) {
  const std::scoped_lock lock(mutex_);
  poison_ = poison;
}

GuardedHeap::Pages GuardedHeap::take_pages(std::size_t bytes) {
  if (blocks_in_use >= kMostBlocks) return nullptr;
  const std::size_t size = bytes <= kLargestSpare
                               ? std::bit_ceil(std::max(bytes, page_size()))
                               : (bytes + page_size() - 1) / page_size() * page_size();
  if (auto kept = spare_.extract(size)) {
    spare_bytes_ -= size;
    return std::move(kept.mapped());
  }
  try {
    return std::make_shared<FencedPages>(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void* GuardedHeap::allocate(std::size_t bytes, bool zeroed) {
  const std::scoped_lock lock(mutex_);
  const std::size_t to_the_fence =
      (bytes + kHeapAlignment - 1) / kHeapAlignment * kHeapAlignment + kHeapGuardBytes;
  const Pages pages = take_pages(kHeapGuardBytes + to_the_fence);
  if (!pages) return std::calloc(1, bytes);
  const Block block{pages, pages->bytes().last(to_the_fence).first(bytes), poison_};
  fill_with(block.with_guards(), poison_);
  if (zeroed) std::ranges::fill(block.data, std::byte{0});
  ++blocks_in_use;
  return blocks_.emplace(block.data.data(), block).first->second.data.data();
}

void* GuardedHeap::reallocate(void* data, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto found = blocks_.find(data);
  if (found == blocks_.end()) return std::realloc(data, bytes);
  void* moved = allocate(bytes, false);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, data, std::min(bytes, found->second.data.size()));
  release(data);
  return moved;
}

void GuardedHeap::release(void* data) {
  const std::scoped_lock lock(mutex_);
  const auto entry = blocks_.extract(data);
  if (!entry) return std::free(data);
  --blocks_in_use;
  check(entry.mapped());
  const std::size_t size = entry.mapped().pages->bytes().size();
  constexpr std::size_t kMostSpares = 256;
  if (size > kLargestSpare || spare_bytes_ + size > kMostSpareBytes || spare_.size() == kMostSpares)
    return;
  spare_bytes_ += size;
  spare_.emplace(size, entry.mapped().pages);
}

void GuardedHeap::check(const Block& block) {
  const std::span<std::byte> all = block.with_guards();
  for (const std::span<std::byte> guard :
       {all.subspan(kHeapGuardBytes + block.data.size()), all.first(kHeapGuardBytes)}) {
    if (is_intact(guard, block.poison)) continue;
    for (std::byte& one : guard) {
      const std::byte due = poison_at(&one, block.poison);
      if (std::exchange(one, due) == due || stray_write_) continue;
      stray_write_ = {reinterpret_cast<std::uintptr_t>(block.data.data()), block.data.size(),
                      &one - block.data.data()};
    }
  }
}

std::optional<WriteBeside> GuardedHeap::take_stray_write() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [data, block] : blocks_) check(block);
  return std::exchange(stray_write_, std::nullopt);
}

std::optional<FencedBuffer> GuardedHeap::locate(const std::byte* address) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [data, block] : blocks_) {
    if (block.pages->has_in_a_fence(address))
      return FencedBuffer{kAllocatedBuffer, block.data, 1, block.pages, true};
  }
  return std::nullopt;
}

}  // namespace tensorlaws::python
