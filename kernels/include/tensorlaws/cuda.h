// The kernels on an NVIDIA GPU. Link tensorlaws::cuda. docs/cuda.md is the manual.
#pragma once

#include <memory>

#include "tensorlaws/executor.h"

/// A cudaStream_t points at this.
struct CUstream_st;

namespace tensorlaws::kernels {

/// An executor that queues the kernels on `stream`, of the calling thread's current device. Give it
/// to `Plan::run` or `Plan::build`, and to a lookup's planner; all values and entries are then in
/// that device's memory. Only such a planner waits for the stream.
///
/// A CUDA call that fails, here or under the executor, throws std::runtime_error, or std::bad_alloc
/// if the device has too little memory.
std::unique_ptr<Executor> make_cuda_executor(CUstream_st* stream = nullptr);

}  // namespace tensorlaws::kernels
