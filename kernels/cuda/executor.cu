#include <cstdint>

#include "cuda/ops.h"
#include "tensorlaws/cuda.h"

namespace tensorlaws::kernels {
namespace internal::gpu {
namespace {

struct DestroyPool {
  /// A destructor cannot report an error. A device fault shows again in the caller's next call.
  void operator()(cudaMemPool_t pool) const { std::ignore = cudaMemPoolDestroy(pool); }
};

using Pool = std::unique_ptr<std::remove_pointer_t<cudaMemPool_t>, DestroyPool>;

/// The default pool would release its memory at every synchronization, and allocate for each op.
Pool make_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  check(cudaGetDevice(&properties.location.id), "find a device");
  cudaMemPool_t made = nullptr;
  check(cudaMemPoolCreate(&made, &properties), "make a memory pool");
  Pool pool(made);
  std::uint64_t kept = UINT64_MAX;
  check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept),
        "set up a memory pool");
  return pool;
}

__global__ void do_nothing() {}

class CudaExecutor : public Executor, Device {
 public:
  explicit CudaExecutor(cudaStream_t stream) : queue_{stream, pool_.get()} {
    // On a GPU that this build has no code for, fail here and not in the middle of an op.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, do_nothing), "load the kernels");
  }

  int threads() const override { return 1; }

  void run(int64_t pieces, const std::function<void(int64_t)>& piece) override {
    for (int64_t at = 0; at < pieces; ++at) piece(at);
  }

  Device* internal_device() override { return this; }

 private:
  bool all_below(const Entries& indices, int64_t size) override {
    return gpu::all_below(queue_, indices, size);
  }

  void write(const Work& work, const WriteRanges& write_ranges) override {
    std::visit([&](const auto& one) { gpu::write(queue_, one, write_ranges); }, work);
  }

  void clear(const TypedRange& range) override { queue_.clear(range); }

  Pool pool_ = make_pool();
  Queue queue_;
};

}  // namespace
}  // namespace internal::gpu

std::unique_ptr<Executor> make_cuda_executor(CUstream_st* stream) {
  return std::make_unique<internal::gpu::CudaExecutor>(stream);
}

}  // namespace tensorlaws::kernels
