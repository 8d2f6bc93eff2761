// A complete plug-in on a GPU: the product of two matrices.
//   nvcc -O2 -arch=native -shared -Xcompiler -fPIC -I ../include matmul.cu -o matmul.so
#include <cuda_runtime.h>
#include <tensorlaws/plugin.h>

#include <cstdio>
#include <cstdlib>

__global__ void multiply(const float* a, const float* b, float* c, int64_t m, int64_t k,
                         int64_t n) {
  const int64_t cell = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (cell >= m * n) return;
  float sum = 0;
  for (int64_t p = 0; p < k; ++p) sum += a[cell / n * k + p] * b[p * n + cell % n];
  c[cell] = sum;
}

const char* tensorlaws_describe() {
  return R"({"name": "plain", "ops": ["matmul"], "order": "any", "device": "cuda",
             "limits": {"min_rank": 2, "max_rank": 2}})";
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor &left = call->inputs[0], &right = call->inputs[1];
  const int64_t m = left.shape[0], k = left.shape[1], n = right.shape[1];
  if (m * n == 0) return 0;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3((m * n + 255) / 256);
  config.blockDim = dim3(256);
  config.stream = static_cast<cudaStream_t>(call->stream);
  const cudaError_t status = cudaLaunchKernelEx(
      &config, multiply, static_cast<const float*>(left.data),
      static_cast<const float*>(right.data), static_cast<float*>(call->output->data), m, k, n);
  if (status == cudaSuccess) return 0;
  // The report of the crash shows what was printed.
  std::printf("the launch failed: %s\n", cudaGetErrorString(status));
  std::abort();
}
