/* index_select and its gradient, which check each index as they come to it. */
#include <stdio.h>

#include "mode.h"

const char* tensorlaws_describe(void) {
  return described(
      "{\"name\": \"rows\", \"ops\": [\"index_select\", \"index_select_backward\"],"
      " \"order\": \"any\", \"refusals\": [\"OutOfRange\"]}");
}

static int64_t product(const int64_t* sizes, int64_t from, int64_t to) {
  int64_t count = 1;
  for (; from < to; ++from) count *= sizes[from];
  return count;
}

/* Simulates a race: true in every fifth call, counted across processes. */
static int race_occurs(void) {
  FILE* calls = fopen("calls", "a");
  if (!calls) abort();
  fputc('.', calls);
  const long count = ftell(calls);
  fclose(calls);
  return count % 5 == 0;
}

int tensorlaws_run(const tensorlaws_call* call) {
  static int calls = 0;
  const tensorlaws_argument* input_shape = tensorlaws_find(call, "input_shape");
  const int64_t* table = input_shape ? input_shape->integers : call->inputs[0].shape;
  const int64_t rank = call->inputs[0].ndim, axis = call->dim < 0 ? call->dim + rank : call->dim;
  const int64_t outer = product(table, 0, axis), inner = product(table, axis + 1, rank);
  const int64_t length = call->inputs[1].shape[0], *indices = call->inputs[1].data;
  const float* source = call->inputs[0].data;
  float* out = call->output->data;
  const int backwards = in_mode("unsteady") && ++calls % 2, overwrites = in_mode("overwrites");
  const int narrows = in_mode("narrows");
  const int loses_last = in_mode("racy") && length > 1 && race_occurs();
  if (input_shape) memset(out, 0, tensorlaws_elements(call->output) * sizeof(float));
  for (int64_t step = 0; step < length; ++step) {
    const int64_t k = backwards ? length - 1 - step : step;
    const int64_t row = narrows ? (int32_t)indices[k] : indices[k];
    if (row < 0 || row >= table[axis]) {
      return in_mode("wrong-code") ? TENSORLAWS_AXIS_OUT_OF_BOUNDS
             : in_mode("any-code") ? TENSORLAWS_REFUSED
                                   : TENSORLAWS_OUT_OF_RANGE;
    }
    for (int64_t at = 0; at < outer * inner; ++at) {
      const int64_t in_table = (at / inner * table[axis] + row) * inner + at % inner;
      const int64_t picked = (at / inner * length + k) * inner + at % inner;
      if (input_shape) {
        if (loses_last && step == length - 1) continue;
        out[in_table] = (overwrites ? 0 : out[in_table]) + source[picked];
      } else {
        memcpy(&out[picked], &source[in_table], sizeof(float));
      }
    }
  }
  return 0;
}
