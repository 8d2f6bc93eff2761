// The only part of the engine that calls CUDA. It is a library of its own, which gpu.cpp loads.
#include <cuda.h>
#include <cuda_runtime.h>
#include <tensorlaws/cuda.h>

#include <string>
#include <tuple>

#include "engine/target/gpu/gpu.h"

namespace tensorlaws {
namespace {

void check(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) {
    std::ignore = cudaGetLastError();  // The next call must not report it again.
    throw GpuFull(cudaGetErrorString(status));
  }
  if (status != cudaSuccess) throw GpuFault(cudaGetErrorString(status));
}

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw GpuFull("out of memory");
  const char* text = nullptr;
  if (cuGetErrorString(status, &text) == CUDA_SUCCESS) throw GpuFault(text);
  throw GpuFault("the driver's error " + std::to_string(status));
}

/// cudaMalloc packs its blocks into larger ones, in which a stray read is silent. This one lies
/// between addresses that are reserved and never mapped.
class FencedBlock : public Gpu::Block {
 public:
  FencedBlock(std::size_t bytes, std::size_t page)
      : page_(page), size_((bytes + page - 1) / page * page) {
    check(cuMemAddressReserve(&reserved_, page_ + size_ + page_, page_, 0, 0));
  }
  FencedBlock(const FencedBlock&) = delete;
  FencedBlock& operator=(const FencedBlock&) = delete;

  /// These fail only after a fault, which ends the process's use of the GPU.
  ~FencedBlock() override {
    if (is_mapped_) std::ignore = cuMemUnmap(start(), size_);
    std::ignore = cuMemAddressFree(reserved_, page_ + size_ + page_);
  }

  void map(const CUmemAllocationProp& properties) {
    CUmemGenericAllocationHandle memory{};
    check(cuMemCreate(&memory, size_, &properties, 0));
    const CUresult mapped = cuMemMap(start(), size_, 0, memory, 0);
    is_mapped_ = mapped == CUDA_SUCCESS;
    check(cuMemRelease(memory));  // The mapping keeps it.
    check(mapped);
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check(cuMemSetAccess(start(), size_, &access, 1));
  }

  std::span<std::byte> bytes() const override {
    return {reinterpret_cast<std::byte*>(start()), size_};  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  CUdeviceptr start() const { return reserved_ + page_; }

  std::size_t page_;
  std::size_t size_;
  CUdeviceptr reserved_ = 0;
  bool is_mapped_ = false;
};

class CudaGpu : public Gpu {
 public:
  CudaGpu() {
    check(cudaGetDevice(&number_));
    // This makes the context, which plug-ins share.
    check(cudaSetDevice(number_));
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties_.location.id = number_;
    check(cuMemGetAllocationGranularity(&page_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  }

  std::unique_ptr<Block> allocate(std::size_t bytes) override {
    check(cudaSetDevice(number_));  // The driver's calls need the context on this thread.
    auto block = std::make_unique<FencedBlock>(bytes, page_);
    block->map(properties_);
    return block;
  }

  void upload(std::span<const std::byte> from, std::byte* to) override {
    if (from.empty()) return;
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream_));
  }

  void download(const std::byte* from, std::span<std::byte> to) override {
    if (to.empty()) return;
    check(cudaMemcpyAsync(to.data(), from, to.size(), cudaMemcpyDeviceToHost, stream_));
  }

  void wait() override { check(cudaDeviceSynchronize()); }

  int number() const override { return number_; }
  void* stream() const override { return stream_; }

  kernels::Executor& executor() override {
    if (!executor_) executor_ = kernels::make_cuda_executor(stream_);
    return *executor_;
  }

 private:
  int number_ = 0;
  cudaStream_t stream_ = nullptr;
  CUmemAllocationProp properties_{};
  std::size_t page_ = 0;
  std::unique_ptr<kernels::Executor> executor_;
};

}  // namespace

Gpu* tensorlaws_open_gpu() { return new CudaGpu; }

}  // namespace tensorlaws
