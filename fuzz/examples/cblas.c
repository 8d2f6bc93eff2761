/* Holds a BLAS's cblas_sgemm to the laws, on vectors, matrices and batches of them. */
#include <cblas.h>
#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) {
  return "{\"name\": \"cblas_sgemm\", \"ops\": [\"matmul\"], \"order\": \"any\"}";
}

/* The extent that is `back` axes from the end. A missing one is 1. */
static int extent(const DLTensor* tensor, int back) {
  return back <= tensor->ndim ? (int)tensor->shape[tensor->ndim - back] : 1;
}

static int broadcast(int one, int other) { return one == 1 ? other : one; }

/* BLAS takes no leading dimension of 0. */
static int leading(int columns) { return columns > 0 ? columns : 1; }

static const float* matrix(const DLTensor* tensor, int64_t outer, int64_t inner, int64_t size) {
  const int64_t number = outer % extent(tensor, 4) * extent(tensor, 3) + inner % extent(tensor, 3);
  return (const float*)tensor->data + number * size;
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor *left = &call->inputs[0], *right = &call->inputs[1];
  const int m = extent(left, 2), k = extent(left, 1), n = right->ndim > 1 ? extent(right, 1) : 1;
  float* out = call->output->data;
  for (int outer = 0; outer < broadcast(extent(left, 4), extent(right, 4)); ++outer) {
    for (int inner = 0; inner < broadcast(extent(left, 3), extent(right, 3)); ++inner) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1,
                  matrix(left, outer, inner, (int64_t)m * k), leading(k),
                  matrix(right, outer, inner, (int64_t)k * n), leading(n), 0, out, leading(n));
      out += (int64_t)m * n;
    }
  }
  return 0;
}
