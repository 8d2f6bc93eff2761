/* Reads every field of the released call. With WRONG set, its product drops the last term. */
#include <stdlib.h>
#include <tensorlaws/plugin.h>

const char* tensorlaws_describe(void) {
  return "{\"name\": \"released\", \"ops\": [\"descend\", \"matmul_nt\", \"index_select\","
         " \"narrow\", \"transpose\", \"reshape\"], \"order\": \"exact\","
         " \"allowances\": [{\"name\": \"zero-sign\", \"ops\": [\"descend\"]}],"
         " \"refusals\": [\"OutOfRange\"], \"strided\": true, \"splits\": true, \"alignment\": 16,"
         " \"device\": \"cpu\", \"reuse\": 1, \"limits\": {\"min_rank\": 2, \"max_rank\": 2,"
         " \"min_extent\": 1, \"max_extent\": 40, \"multiple_of\": 1, \"max_elements\": 1600}}";
}

/* An axis of size 1 is broadcast. */
static float at(const DLTensor* matrix, int64_t row, int64_t column) {
  return ((const float*)matrix->data)[row % matrix->shape[0] * matrix->strides[0] +
                                      column % matrix->shape[1] * matrix->strides[1]];
}

static int is_op(const tensorlaws_call* call, const char* name) {
  return strcmp(call->op, name) == 0;
}

static int has_type(const DLTensor* tensor, int code, int bits) {
  return tensor->dtype.code == code && tensor->dtype.bits == bits && tensor->dtype.lanes == 1 &&
         tensor->device.device_type == kDLCPU && tensor->byte_offset == 0 &&
         (uintptr_t)tensor->data % 16 == 0;
}

static int is_as_promised(const tensorlaws_call* call) {
  return call->size >= sizeof(tensorlaws_call) && call->stream == NULL && call->splits >= -1 &&
         has_type(&call->inputs[0], kDLFloat, 32) && has_type(call->output, kDLFloat, 32) &&
         (!is_op(call, "index_select") ||
          (call->input_count == 2 && has_type(&call->inputs[1], kDLInt, 64))) &&
         (!is_op(call, "reshape") ||
          tensorlaws_find(call, "shape")->integer_count == call->output->ndim);
}

static float dot(const DLTensor* left, const DLTensor* right, int64_t row, int64_t column) {
  const int64_t terms = left->shape[1] - (getenv("WRONG") != NULL);
  float sum = 0;
  for (int64_t k = 0; k < terms; ++k) sum += at(left, row, k) * at(right, column, k);
  return sum;
}

/* The position along `dim` that an index_select or a narrow reads, or -1 if it is out of range. */
static int64_t source(const tensorlaws_call* call, int64_t position, int64_t size) {
  if (is_op(call, "narrow")) {
    const int64_t start = tensorlaws_integer(call, "start");
    const int64_t length = tensorlaws_integer(call, "length");
    const int64_t first = start < 0 ? start + size : start;
    return first < 0 || length < 0 || first > size - length ? -1 : first + position;
  }
  const DLTensor* index = &call->inputs[1];
  const int64_t picked = ((const int64_t*)index->data)[position * index->strides[0]];
  return picked >= 0 && picked < size ? picked : -1;
}

int tensorlaws_run(const tensorlaws_call* call) {
  if (!is_as_promised(call)) abort();
  const DLTensor* first = &call->inputs[0];
  const int axis = (int)(call->dim & 1);
  if (is_op(call, "narrow") && source(call, 0, first->shape[axis]) < 0) {
    return TENSORLAWS_OUT_OF_RANGE;
  }
  if (call->output->ndim != 2) return TENSORLAWS_UNSUPPORTED;
  float* out = call->output->data;
  for (int64_t cell = 0; cell < tensorlaws_elements(call->output); ++cell) {
    int64_t place[2] = {cell / call->output->shape[1], cell % call->output->shape[1]};
    if (is_op(call, "descend")) {
      out[cell] = at(first, place[0], place[1]) -
                  tensorlaws_scalar(call, "lr") * at(&call->inputs[1], place[0], place[1]);
    } else if (is_op(call, "matmul_nt")) {
      out[cell] = dot(first, &call->inputs[1], place[0], place[1]);
    } else if (is_op(call, "reshape")) {
      out[cell] = at(first, cell / first->shape[1], cell);
    } else if (is_op(call, "transpose")) {
      const int swaps = (tensorlaws_integer(call, "dim0") ^ tensorlaws_integer(call, "dim1")) & 1;
      out[cell] = at(first, place[swaps], place[!swaps]);
    } else {
      place[axis] = source(call, place[axis], first->shape[axis]);
      if (place[axis] < 0) return TENSORLAWS_REFUSED;
      out[cell] = at(first, place[0], place[1]);
    }
  }
  return 0;
}
