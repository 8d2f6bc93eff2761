// The part of CUDA that we use, in plain C++, so that the real kernels run without a GPU.
//
// It catches wrong offsets, missing barriers, misaligned loads, out-of-bounds accesses, missing
// synchronization and host accesses to device memory. It says nothing about nvcc's code or the real
// driver.
#pragma once

#include <bit>
#include <cstddef>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.
#define __global__
#define __device__
#define __launch_bounds__(...)
// One block runs at a time.
#define __shared__ static

void __syncthreads();

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
// NOLINTEND(bugprone-reserved-identifier)

/// These hide the C library's functions from the kernels. They err by as much as CUDA's may, always
/// towards the nearest rounding boundary between two floats.
namespace tensorlaws::kernels {
double exp(double x);
double log(double x);
}  // namespace tensorlaws::kernels

struct dim3 {
  dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {}

  unsigned x;
  unsigned y;
  unsigned z;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

/// [[nodiscard]], so that an unchecked call does not compile.
enum [[nodiscard]] cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorIllegalAddress,
  cudaErrorNoKernelImageForDevice
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum { cudaStreamNonBlocking = 1 };
enum {
  cudaMemAllocationTypePinned = 1,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold
};

using cudaStream_t = struct CUstream_st*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;

struct cudaMemLocation {
  int type;
  int id;
};

struct cudaMemPoolProps {
  int allocType;
  cudaMemLocation location;
};

struct cudaFuncAttributes {};

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

const char* cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetLastError();
/// Fails if the environment variable SIMULATED_GPU_IS_UNKNOWN is set.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)());
cudaError_t cudaGetDevice(int* number);
cudaError_t cudaSetDevice(int number);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int attribute, void* value);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);

namespace simulator {

/// Queued work runs only when its stream is synchronized.
cudaError_t queue(cudaStream_t stream, std::function<void()> work);
cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread);

}  // namespace simulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return simulator::launch(*config, [=] { kernel(arguments...); });
}
