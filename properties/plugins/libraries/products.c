/* The product of two matrices, summed in right and wrong ways. MODE applies only where
 * k >= FROM_K, where m, k and n are all >= FROM_ALL, and where k == AT_K if that is set. */
#include <math.h>

#include "mode.h"

const char* tensorlaws_describe(void) {
  return described(
      "{\"name\": \"products\", \"ops\": [\"matmul\"], \"order\": \"any\","
      " \"limits\": {\"min_rank\": 2, \"max_rank\": 2}}");
}

enum Mode {
  LANES,
  DROP,
  DOUBLE,
  TF32,
  TAIL_TF32,
  BF16,
  HALF_SUM,
  FLUSH,
  FUSED,
  REVERSED,
  LAST_COLUMN,
  UNCLEARED,
  MODES
};
static const char* const kNames[MODES] = {"lanes",     "drop",     "double",      "tf32",
                                          "tail-tf32", "bf16",     "half-sum",    "flush",
                                          "fused",     "reversed", "last-column", "uncleared"};

static int64_t setting(const char* name) {
  const char* text = getenv(name);
  return text ? atol(text) : 0;
}

static enum Mode mode_for(int64_t m, int64_t k, int64_t n) {
  const int64_t all = setting("FROM_ALL"), at = setting("AT_K");
  if (k < setting("FROM_K") || m < all || k < all || n < all || (at && k != at)) return LANES;
  for (int mode = 0; mode < MODES; ++mode) {
    if (in_mode(kNames[mode])) return mode;
  }
  return LANES;
}

/* Rounds to nearest, keeping `bits` significant bits. */
static float shortened(float value, int bits) {
  const uint32_t unit = 1U << (24 - bits);
  uint32_t raw;
  if (!isfinite(value)) return value;
  memcpy(&raw, &value, sizeof raw);
  raw = (raw + unit / 2 - 1 + (raw / unit & 1)) & ~(unit - 1);
  memcpy(&value, &raw, sizeof raw);
  return value;
}

static float flushed(float value) { return fabsf(value) < 0x1p-126F ? 0 * value : value; }

static float dot(enum Mode mode, const float* a, const float* b, int64_t k, int64_t n) {
  float sum = 0, lanes[4] = {0};
  for (int64_t p = 0; p < k; ++p) {
    const float x = a[p], y = b[p * n];
    switch (mode) {
      case DROP: sum += p == k - 1 ? 0 : x * y; break;
      case DOUBLE: sum += p == k / 2 ? x * y + x * y : x * y; break;
      case TF32: sum += shortened(x, 11) * shortened(y, 11); break;
      case TAIL_TF32: sum += x * (p >= k / 8 * 8 ? shortened(y, 11) : y); break;
      case BF16: sum += shortened(x, 8) * shortened(y, 8); break;
      case HALF_SUM: sum = shortened(sum + x * y, 11); break;
      case FLUSH: sum = flushed(sum + flushed(flushed(x) * flushed(y))); break;
      case FUSED: sum = fmaf(x, y, sum); break;
      case REVERSED: sum += a[k - 1 - p] * b[(k - 1 - p) * n]; break;
      default: lanes[p % 4] += x * y;
    }
  }
  return sum + ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]));
}

int tensorlaws_run(const tensorlaws_call* call) {
  const DLTensor *left = &call->inputs[0], *right = &call->inputs[1];
  const int64_t m = left->shape[0], k = left->shape[1], n = right->shape[1];
  const enum Mode mode = mode_for(m, k, n);
  const float *a = left->data, *b = right->data;
  float* c = call->output->data;
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const int64_t column = mode == LAST_COLUMN && j == n - 1 && n % 16 == 1 ? 0 : j;
      const float before = mode == UNCLEARED ? 0 * c[i * n + j] : 0;
      c[i * n + j] = before + dot(mode, a + i * k, b + column, k, n);
    }
  }
  return 0;
}
