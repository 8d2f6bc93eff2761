#include "engine/target/memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "engine/support/error.h"

namespace tensorlaws {
namespace {

constexpr std::uint64_t kMostKeptBytes = 4 << 20;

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
  std::uint64_t size = page_size();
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

const std::shared_ptr<const FencedPages>& TensorMemory::pages_of(const Region& region) {
  std::shared_ptr<const FencedPages>& pages = mappings_[region.offset];
  try {
    if (!pages)
      pages = std::make_shared<FencedPages>(region.bytes, file_.get(),
                                            file_.is_open() ? region.offset : 0);
  } catch (const std::bad_alloc&) {
    fail(region.bytes);
  }
  return pages;
}

void TensorMemory::trim() {
  for (const Region& region : std::exchange(to_trim_, {})) {
    madvise(address_of(region), region.bytes, file_.is_open() ? MADV_REMOVE : MADV_DONTNEED);
  }
}

}  // namespace tensorlaws
