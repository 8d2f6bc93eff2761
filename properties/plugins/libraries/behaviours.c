/* A correct strided `add` that misbehaves as MODE says, in most modes from 5 cells on. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <fenv.h>
#include <stdio.h>
#include <unistd.h>

#include "mode.h"

const char* tensorlaws_describe(void) {
  if (in_mode("crash-at-load")) abort();
  return in_mode("no-description") ? NULL
                                   : described("{\"name\": \"behaviours\", \"ops\": [\"add\"]}");
}

static float value_of(const DLTensor* input, const DLTensor* output, int64_t cell, int by_strides) {
  int64_t place = 0, stride = 1;
  for (int back = 1; back <= input->ndim; ++back) {
    const int64_t size = input->shape[input->ndim - back];
    const int64_t step = by_strides ? input->strides[input->ndim - back] : stride;
    if (size > 1) place += cell % size * step;
    cell /= output->shape[output->ndim - back];
    stride *= size;
  }
  return ((const float*)input->data)[place];
}

static int is_aligned(const DLTensor* tensor, uintptr_t bytes) {
  return (uintptr_t)tensor->data % bytes == 0;
}

static void take_memory(size_t bytes) {
  static char* volatile kept;
  kept = malloc(bytes);
  if (kept) memset(kept, 1, bytes);
}

static void misbehave(const tensorlaws_call* call, int64_t cells) {
  float *left = call->inputs[0].data, *out = call->output->data;
  if (in_mode("segv")) *(volatile float*)(out + (INT64_C(1) << 44)) = 1;
  if (in_mode("exit")) exit(0);
  if (in_mode("quick-exit")) _exit(0);
  if (in_mode("rounds-up")) fesetround(FE_UPWARD);
  if (in_mode("underwrite") && (uintptr_t)left % 4096 == 0) left[-3] = 1;
  if (in_mode("abort")) {
    printf("too many cells\n");
    abort();
  }
  if (in_mode("hang") && cells == 6) pause();
  if (in_mode("two-hangs") && (cells == 6 || cells == 9)) pause();
  if (in_mode("slow")) usleep(cells);
  for (int seconds = 600; in_mode("sleepy") && seconds > 0; --seconds) sleep(1);
  while (in_mode("memory") && cells == 6) take_memory(1 << 24);
  if (in_mode("overrun")) out[cells] = 1;
  if (in_mode("overread")) (void)*(volatile float*)(left + tensorlaws_elements(&call->inputs[0]));
  if (in_mode("input")) left[0] = 77;
  if (in_mode("input-and-value")) left[0] = out[0] = 77;
  if (in_mode("garbage") && write(3, "\4\0\0\0\0\0\0\0junk", 12) < 0) abort();
  if (in_mode("misaligned") && !is_aligned(&call->inputs[1], 32) && is_aligned(call->output, 32))
    abort();
  if (in_mode("shared") && left == call->inputs[1].data) out[0] = 77;
}

/* A bug that needs two earlier calls: each case passes when it runs alone. */
static void remember(int64_t cells, float* out) {
  static int stage = 0;
  if (!in_mode("three-calls")) return;
  if (stage == 0 && cells == 7) stage = 1;
  if (stage == 1 && cells == 11) stage = 2;
  if (stage == 2 && cells == 5) out[0] = 77;
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor *left = &call->inputs[0], *right = &call->inputs[1];
  const int64_t cells = tensorlaws_elements(call->output);
  float* out = call->output->data;
  if (in_mode("unsupported") || (in_mode("only-even") && cells % 2)) return TENSORLAWS_UNSUPPORTED;
  if (in_mode("odd-code")) return 7;
  if (in_mode("needs-256") &&
      !(is_aligned(left, 256) && is_aligned(right, 256) && is_aligned(call->output, 256)))
    abort();
  const int by_strides = !in_mode("ignores-strides");
  const int64_t written = in_mode("int32") ? (int32_t)cells : cells;
  for (int64_t cell = 0; cell < written; ++cell) {
    out[cell] = value_of(left, call->output, cell, by_strides) +
                value_of(right, call->output, cell, by_strides);
  }
  remember(cells, out);
  if (cells >= 5) misbehave(call, cells);
  if (in_mode("rude")) {
    printf("FAIL PASS \033[2J\n");
    memset(call->output->shape, 0x7F, call->output->ndim * sizeof(int64_t));
  }
  return 0;
}
