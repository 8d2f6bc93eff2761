// The kernels on an NVIDIA GPU. Link tensorlaws::cuda. See docs/how-to/test-on-a-gpu.md.
#pragma once

#include <memory>

#include "tensorlaws/executor.h"

/// A cudaStream_t points at this.
struct CUstream_st;

namespace tensorlaws::kernels {

/// An executor that queues the kernels on `stream`, of the calling thread's current device. Pass it
/// to `Plan::run` or `Plan::build`, and to the ops that take an index; all values and indices must
/// then be in that device's memory. Only those ops wait for the stream, to check the indices.
///
/// A CUDA call that fails, here or in the executor, throws std::runtime_error, or std::bad_alloc if
/// the device is out of memory.
std::unique_ptr<Executor> make_cuda_executor(CUstream_st* stream = nullptr);

}  // namespace tensorlaws::kernels
