#include "engine/target/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMostKeptBytes = 4 << 20;

const auto kPage = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));

[[noreturn]] void fail(std::uint64_t bytes) {
  throw UserError("cannot get {} KiB of memory to share with the target: {}; see ulimit -f and -v",
                  bytes >> 10U, std::generic_category().message(errno));
}

}  // namespace

TensorMemory TensorMemory::shared() {
  Descriptor file(memfd_create("tensors", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // A target that cut the file short would make this process crash.
  if (!file.is_open() || fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) != 0) fail(0);
  return TensorMemory(std::move(file));
}

Region TensorMemory::region_for(std::size_t role, std::uint64_t bytes) {
  std::uint64_t size = kPage;
  while (size < bytes) size *= size < kMostKeptBytes ? 4 : 2;
  auto found = regions_.find({role, size});
  if (found == regions_.end()) {
    // Unlike ftruncate, this leaves a longer file alone.
    if (file_.is_open() &&
        fallocate(file_.get(), 0, static_cast<off_t>(size_ + size - 1), 1) != 0) {
      fail(size);
    }
    found = regions_.emplace(std::pair(role, size), Region{size_, size}).first;
    size_ += size;
  }
  if (size > kMostKeptBytes) to_trim_.push_back(found->second);
  return found->second;
}

std::byte* TensorMemory::address_of(const Region& region) {
  std::shared_ptr<std::byte>& mapping = mappings_[region.offset];
  if (mapping) return mapping.get();
  constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  const std::size_t size = kPage + region.bytes + kPage;
  void* fences = mmap(nullptr, size, PROT_NONE, kPrivate, -1, 0);
  if (fences == MAP_FAILED) fail(size);
  std::shared_ptr<std::byte> inside(
      static_cast<std::byte*>(fences) + kPage,
      [fences, size](std::byte* /*inside*/) { munmap(fences, size); });
  if (mmap(inside.get(), region.bytes, PROT_READ | PROT_WRITE,
           MAP_FIXED | (file_.is_open() ? MAP_SHARED : kPrivate), file_.get(),
           static_cast<off_t>(region.offset)) == MAP_FAILED) {
    fail(size);
  }
  mapping = std::move(inside);
  return mapping.get();
}

void TensorMemory::trim() {
  for (const Region& region : std::exchange(to_trim_, {})) {
    madvise(address_of(region), region.bytes, file_.is_open() ? MADV_REMOVE : MADV_DONTNEED);
  }
}

}  // namespace tensorlaws
