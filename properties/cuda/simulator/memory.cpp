#include "memory.h"

#include <cuda.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

// NOLINTBEGIN(performance-no-int-to-ptr): the driver's addresses are integers.
namespace simulator {
namespace {

constexpr std::size_t kPage = 1 << 16;

/// The sizes of the mapped ranges, by their starts.
std::map<CUdeviceptr, std::size_t> mapped;

void protect_all(int access) {
  for (const auto& [start, bytes] : mapped) mprotect(reinterpret_cast<void*>(start), bytes, access);
}

/// SIMULATED_GPU_BYTES limits the size of each allocation.
bool has_room_for(std::size_t bytes) {
  const char* most = std::getenv("SIMULATED_GPU_BYTES");
  return most == nullptr || bytes <= std::stoull(most);
}

CUresult valid_if(bool holds) { return holds ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

}  // namespace

void open_memory() { protect_all(PROT_READ | PROT_WRITE); }
void close_memory() { protect_all(PROT_NONE); }

bool is_device_memory(const void* first, std::size_t bytes) {
  const auto address = reinterpret_cast<CUdeviceptr>(first);
  const auto after = mapped.upper_bound(address);
  return after != mapped.begin() &&
         address + bytes <= std::prev(after)->first + std::prev(after)->second;
}

}  // namespace simulator

using namespace simulator;

CUresult cuGetErrorString(CUresult /*status*/, const char** text) {
  *text = "invalid argument";
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(std::size_t* page, const CUmemAllocationProp* /*properties*/,
                                       int /*option*/) {
  *page = kPage;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr /*hint*/, std::uint64_t /*flags*/) {
  void* reserved =
      mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  *start = reinterpret_cast<CUdeviceptr>(reserved);
  return valid_if(reserved != MAP_FAILED && bytes % kPage == 0);
}

CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes) {
  return valid_if(munmap(reinterpret_cast<void*>(start), bytes) == 0);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* memory, std::size_t bytes,
                     const CUmemAllocationProp* /*properties*/, std::uint64_t /*flags*/) {
  if (!has_room_for(bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  *memory = bytes;
  return valid_if(bytes > 0 && bytes % kPage == 0);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle /*memory*/) { return CUDA_SUCCESS; }

CUresult cuMemMap(CUdeviceptr /*start*/, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle memory, std::uint64_t /*flags*/) {
  return valid_if(offset == 0 && bytes == memory);
}

CUresult cuMemSetAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* /*access*/,
                        std::size_t /*count*/) {
  return valid_if(mapped.emplace(start, bytes).second);
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t /*bytes*/) {
  return valid_if(mapped.erase(start) == 1);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  *pool = nullptr;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, int /*attribute*/, void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) { return cudaSuccess; }

/// The memory is filled with garbage, and ends as near to an unmapped page as its alignment allows.
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  if (!has_room_for(bytes)) return cudaErrorMemoryAllocation;
  constexpr std::size_t kAlignment = 256;
  const std::size_t size = (bytes / kPage + 1) * kPage;
  CUdeviceptr start = 0;
  if (cuMemAddressReserve(&start, size + kPage, 0, 0, 0) != CUDA_SUCCESS) {
    return cudaErrorInvalidValue;
  }
  mapped.emplace(start, size);
  *memory = reinterpret_cast<void*>((start + size - bytes) / kAlignment * kAlignment);
  return cudaMemsetAsync(*memory, 0x5A, bytes, stream);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (!is_device_memory(memory, 1)) return cudaErrorInvalidValue;
  return queue(stream, [memory] {
    const auto range = std::prev(mapped.upper_bound(reinterpret_cast<CUdeviceptr>(memory)));
    munmap(reinterpret_cast<void*>(range->first), range->second + kPage);
    mapped.erase(range);
  });
}
// NOLINTEND(performance-no-int-to-ptr)
