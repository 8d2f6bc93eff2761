#include <cuda_runtime.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include <cstdlib>
#include "memory.h"

struct CUstream_st {};

namespace simulator {
namespace {

std::map<cudaStream_t, std::vector<std::function<void()>>> queues;

/// As on a GPU, every call after a fault fails.
cudaError_t fault = cudaSuccess;

sigjmp_buf on_fault;

void run_all(const std::vector<std::function<void()>>& works) {
  // The last two are UndefinedBehaviorSanitizer's traps.
  constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
  std::array<struct sigaction, kSignals.size()> before{};
  struct sigaction leave{};
  leave.sa_handler = [](int /*signal*/) { siglongjmp(on_fault, 1); };
  for (std::size_t at = 0; at < kSignals.size(); ++at) sigaction(kSignals[at], &leave, &before[at]);
  open_memory();
  if (sigsetjmp(on_fault, 1) == 0) {
    for (const std::function<void()>& work : works) work();
  } else {
    fault = cudaErrorIllegalAddress;
  }
  close_memory();
  for (std::size_t at = 0; at < kSignals.size(); ++at)
    sigaction(kSignals[at], &before[at], nullptr);
}

}  // namespace

cudaError_t queue(cudaStream_t stream, std::function<void()> work) {
  queues[stream].push_back(std::move(work));
  return fault;
}

}  // namespace simulator

using namespace simulator;

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorNoKernelImageForDevice) return "no kernel image is available";
  return status == cudaErrorIllegalAddress ? "an illegal memory access" : "invalid argument";
}

cudaError_t cudaGetDevice(int* number) {
  *number = 0;
  return fault;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, void (* /*kernel*/)()) {
  return std::getenv("SIMULATED_GPU_IS_UNKNOWN") != nullptr ? cudaErrorNoKernelImageForDevice
                                                            : fault;
}

cudaError_t cudaGetLastError() { return fault; }

cudaError_t cudaSetDevice(int /*number*/) { return fault; }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  queues[*stream];
  return fault;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (fault == cudaSuccess && !queues[stream].empty()) run_all(std::exchange(queues[stream], {}));
  return fault;
}

/// The default stream comes last, so work that strays onto it is out of order.
cudaError_t cudaDeviceSynchronize() {
  for (auto at = queues.rbegin(); at != queues.rend(); ++at) {
    if (cudaStreamSynchronize(at->first) != cudaSuccess) break;
  }
  return fault;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  if (!is_device_memory(memory, bytes)) return cudaErrorInvalidValue;
  return queue(stream, [=] { std::memset(memory, byte, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const bool uploads = kind == cudaMemcpyHostToDevice;
  if (is_device_memory(to, bytes) != uploads || is_device_memory(from, bytes) == uploads) {
    return cudaErrorInvalidValue;
  }
  return queue(stream, [=] { std::memcpy(to, from, bytes); });
}
