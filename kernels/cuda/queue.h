// Error-checked wrappers of the CUDA calls that queue work on a stream.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>

#include "cuda/tuning.h"
#include "plan/range.h"

namespace tensorlaws::kernels::internal::gpu {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  std::ignore = cudaGetLastError();  // CUB would take it for an error of its own.
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw std::runtime_error(std::string("tensorlaws: CUDA failed to ") + doing + ": " +
                           cudaGetErrorString(status));
}

struct Queue {
  cudaStream_t stream;
  cudaMemPool_t pool;

  /// The grid may have fewer blocks than `chunks`, so the kernel must loop with `first_chunk` and
  /// `next_chunk`.
  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), int64_t chunks,
              std::type_identity_t<Parameters>... arguments) const {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(std::min(chunks, kMostBlocks)));
    config.blockDim = dim3(kThreads);
    config.stream = stream;
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
  }

  void clear(void* memory, std::size_t bytes) const {
    check(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
  }

  void clear(const TypedRange& range) const {
    clear(range.out.address, (range.end - range.begin) * size_of(range.out.type));
  }

  /// The scratch memory is valid for the work that `use` queues. It is aligned to 256 bytes.
  template <class Use>
  void with_scratch(std::size_t bytes, const Use& use) const {
    void* scratch = nullptr;
    check(cudaMallocFromPoolAsync(&scratch, bytes, pool, stream), "allocate scratch");
    try {
      use(static_cast<std::byte*>(scratch));
    } catch (...) {
      std::ignore = cudaFreeAsync(scratch, stream);  // Report only the first error.
      throw;
    }
    check(cudaFreeAsync(scratch, stream), "free scratch");
  }
};

/// A grid-stride loop over a launch's chunks. It uses only x, since y and z are limited to 65,535.
__device__ inline int64_t first_chunk() { return blockIdx.x; }
__device__ inline int64_t next_chunk(int64_t chunk) { return chunk + gridDim.x; }

__device__ inline int thread_number() { return static_cast<int>(threadIdx.x); }

template <class Visit>
__global__ void __launch_bounds__(kThreads) visit_each(int64_t count, Visit visit) {
  for (int64_t chunk = first_chunk(); chunk * kThreads < count; chunk = next_chunk(chunk)) {
    const int64_t at = chunk * kThreads + thread_number();
    if (at < count) visit(at);
  }
}

/// Calls `visit` on the device with each of 0 to `count` - 1. `count` must be at least 1.
template <class Visit>
void for_each(const Queue& queue, int64_t count, const Visit& visit) {
  queue.launch(visit_each<Visit>, ceil_div(count, kThreads), count, visit);
}

}  // namespace tensorlaws::kernels::internal::gpu
