/* narrow, which reads its arguments by name. */
#include "mode.h"

const char* tensorlaws_describe(void) {
  return described("{\"ops\": [\"narrow\"], \"refusals\": [\"OutOfRange\"]}");
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor* input = call->inputs;
  const int64_t axis = call->dim < 0 ? call->dim + input->ndim : call->dim;
  const int64_t size = input->shape[axis], length = tensorlaws_integer(call, "length");
  int64_t start = tensorlaws_integer(call, "start");
  if (start < 0) start += size;
  if (start < 0 || length < 0 || length > size) return TENSORLAWS_OUT_OF_RANGE;
  if (start > size - length) {
    if (!in_mode("clamps")) return TENSORLAWS_OUT_OF_RANGE;
    start = size - length;
  }
  const int64_t inner = input->strides[axis], run = length * inner;
  for (int64_t at = 0; at < tensorlaws_elements(call->output); at += run) {
    memcpy((float*)call->output->data + at,
           (const float*)input->data + (at / run * size + start) * inner, run * sizeof(float));
  }
  return 0;
}
