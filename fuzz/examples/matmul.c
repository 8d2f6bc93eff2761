/* A complete plug-in: the product of two matrices. */
#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) {
  return "{\"name\": \"plain\", \"ops\": [\"matmul\"], \"order\": \"any\","
         " \"limits\": {\"min_rank\": 2, \"max_rank\": 2}}";
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor *left = &call->inputs[0], *right = &call->inputs[1];
  const int64_t m = left->shape[0], k = left->shape[1], n = right->shape[1];
  const float *a = left->data, *b = right->data;
  float* c = call->output->data;
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) c[i * n + j] = 0;
    for (int64_t p = 0; p < k; ++p) {
      for (int64_t j = 0; j < n; ++j) c[i * n + j] += a[i * k + p] * b[p * n + j];
    }
  }
  return 0;
}
