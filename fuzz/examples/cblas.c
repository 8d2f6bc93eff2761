/* A plug-in that tests a BLAS's cblas_sgemm on vectors, matrices and batches of them. */
#include <cblas.h>
#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) {
  return "{\"name\": \"cblas_sgemm\", \"ops\": [\"matmul\"], \"order\": \"any\"}";
}

/* The size of the axis that is `back` from the end, or 1 if there is no such axis. */
static int axis_size(const DLTensor* tensor, int back) {
  return back <= tensor->ndim ? (int)tensor->shape[tensor->ndim - back] : 1;
}

static int broadcast(int one, int other) { return one == 1 ? other : one; }

/* BLAS rejects a leading dimension of 0. */
static int leading(int columns) { return columns > 0 ? columns : 1; }

static const float* matrix(const DLTensor* tensor, int64_t outer, int64_t inner, int64_t size) {
  const int64_t number =
      outer % axis_size(tensor, 4) * axis_size(tensor, 3) + inner % axis_size(tensor, 3);
  return (const float*)tensor->data + number * size;
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor *left = &call->inputs[0], *right = &call->inputs[1];
  const int m = axis_size(left, 2), k = axis_size(left, 1);
  const int n = right->ndim > 1 ? axis_size(right, 1) : 1;
  float* out = call->output->data;
  for (int outer = 0; outer < broadcast(axis_size(left, 4), axis_size(right, 4)); ++outer) {
    for (int inner = 0; inner < broadcast(axis_size(left, 3), axis_size(right, 3)); ++inner) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1,
                  matrix(left, outer, inner, (int64_t)m * k), leading(k),
                  matrix(right, outer, inner, (int64_t)k * n), leading(n), 0, out, leading(n));
      out += (int64_t)m * n;
    }
  }
  return 0;
}
