// A copy on the GPU, which has the bug that MODE names when there are more than 20 values.
#include <cuda_runtime.h>

#include "../../plugins/libraries/mode.h"

/// The thread just past the end makes the out-of-bounds read or write, if asked to.
__global__ void copy(float* from, float* to, int64_t cells, bool reads_past, bool writes_past,
                     bool clears_input) {
  const int64_t at = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (at < cells) to[at] = from[at];
  if (at == 0 && clears_input) from[0] = 7;
  if (at == cells && writes_past) to[at] = 7;
  if (at == cells && reads_past) {
    [[maybe_unused]] const float unused = static_cast<volatile float*>(from)[at];
  }
}

const char* tensorlaws_describe() {
  return described(
      R"({"ops": ["reshape"], "device": "cuda", "limits": {"min_rank": 1, "max_rank": 1}})");
}

int tensorlaws_run(const tensorlaws_call* call) {
  if (call->inputs->device.device_type != kDLCUDA || call->output->device.device_type != kDLCUDA ||
      call->stream == nullptr) {
    abort();
  }
  const int64_t cells = tensorlaws_elements(call->output);
  const auto has = [&](const char* mode) { return cells > 20 && in_mode(mode) != 0; };
  auto* from = static_cast<float*>(call->inputs->data);
  if (has("reads-on-host") && *static_cast<volatile float*>(from) == 0x1p99F) return 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(cells / 64 + 1);
  config.blockDim = dim3(64);
  config.stream = has("default-stream") ? nullptr : static_cast<cudaStream_t>(call->stream);
  return cudaLaunchKernelEx(&config, copy, from, static_cast<float*>(call->output->data),
                            has("stops-short") ? cells - 1 : cells, has("reads-past"),
                            has("writes-past"), has("changes-input"));
}
