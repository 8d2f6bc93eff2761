/* A product of two matrices in any float types, which it reads from its tensors. MODE picks a
 * mistake, which it makes where k is AT_K, or at least FROM_K. */
#include <math.h>

#include "mode.h"

typedef struct {
  int exponent_bits, fraction_bits, has_infinity;
} Format;

static const Format kHalf = {5, 10, 1}, kBfloat = {8, 7, 1}, kSingle = {8, 23, 1};

static Format format_of(const DLTensor* tensor) {
  const Format e4m3 = {4, 3, 0}, e5m2 = {5, 2, 1};
  if (tensor->dtype.bits == 8) return tensor->dtype.code == 10 ? e4m3 : e5m2;
  if (tensor->dtype.bits == 16) return tensor->dtype.code == kDLBfloat ? kBfloat : kHalf;
  return kSingle;
}

static int least_exponent(Format format) { return 2 - (1 << (format.exponent_bits - 1)); }
static uint32_t sign_bit(Format format) {
  return 1U << (format.exponent_bits + format.fraction_bits);
}
static uint32_t overflow_bits(Format format) {
  return sign_bit(format) - (format.has_infinity ? 1U << format.fraction_bits : 1);
}

static float decode(uint32_t bits, Format format) {
  const uint32_t magnitude = bits & (sign_bit(format) - 1), unit = 1U << format.fraction_bits;
  const int field = (int)(magnitude / unit);
  float value = ldexpf((float)(magnitude % unit + (field > 0 ? unit : 0)),
                       (field > 0 ? field - 1 : 0) + least_exponent(format) - format.fraction_bits);
  if (magnitude >= overflow_bits(format)) {
    value = format.has_infinity && magnitude == overflow_bits(format) ? INFINITY : NAN;
  }
  return bits == magnitude ? value : -value;
}

static uint32_t encode(float value, Format format, double (*to_integer)(double), int saturates) {
  const uint32_t sign = signbit(value) ? sign_bit(format) : 0;
  const uint32_t most = overflow_bits(format) - (saturates ? 1 : 0);
  if (isnan(value)) return sign_bit(format) - 1;
  if (isinf(value) || value == 0) return sign | (value == 0 ? 0 : most);
  const int exponent =
      ilogbf(value) > least_exponent(format) ? ilogbf(value) : least_exponent(format);
  const double bits = ldexp(exponent - least_exponent(format), format.fraction_bits) +
                      to_integer(ldexp(fabsf(value), format.fraction_bits - exponent));
  return sign | (bits < most ? (uint32_t)bits : most);
}

static float rounded(float value, Format format) {
  return decode(encode(value, format, nearbyint, 0), format);
}

/* The caller frees it. With `detour`, each value is rounded to that format on its way. */
static float* widened(const DLTensor* tensor, const Format* detour, int flushes) {
  const int64_t count = tensorlaws_elements(tensor);
  const Format format = format_of(tensor);
  float* values = calloc(count + 1, sizeof(float));
  for (int64_t at = 0; at < count; ++at) {
    uint32_t bits = 0;
    memcpy(&bits, (const char*)tensor->data + at * (tensor->dtype.bits / 8),
           tensor->dtype.bits / 8);
    values[at] = decode(bits, format);
    if (detour) values[at] = rounded(values[at], *detour);
    if (flushes && fabsf(values[at]) < ldexpf(1, least_exponent(format))) values[at] = 0;
  }
  return values;
}

typedef struct {
  /* The term that is lost, and the one that is added twice; or -1. */
  int64_t lost, doubled;
  /* After this many terms the running sum is rounded to `format`; or 0. */
  int64_t rounds_after;
  int splits;
  Format format;
} Summing;

static float dot(const float* left, const float* right, int64_t k, int64_t n, Summing summing) {
  float sum = 0, total = 0;
  for (int64_t at = 0; at < k; ++at) {
    const float term = left[at] * right[at * n];
    if (at != summing.lost) sum += term;
    if (at == summing.doubled) sum += term;
    if (summing.rounds_after == 0 || ((at + 1) % summing.rounds_after != 0 && at + 1 < k)) continue;
    sum = rounded(sum, summing.format);
    if (summing.splits) total += sum;
    if (summing.splits) sum = 0;
  }
  return total + sum;
}

static int64_t number(const char* name, int64_t otherwise) {
  return getenv(name) ? atoll(getenv(name)) : otherwise;
}

const char* tensorlaws_describe(void) {
  return described(
      "{\"ops\": [\"matmul\"], \"order\": \"any\", \"dtype\": \"float16\","
      " \"limits\": {\"min_rank\": 2, \"max_rank\": 2}}");
}

int tensorlaws_run(const tensorlaws_call* call) {
  const int64_t m = call->output->shape[0], n = call->output->shape[1], k = call->inputs->shape[1];
  const int errs = k == number("AT_K", k) && k >= number("FROM_K", 0);
  const Format out = format_of(call->output);
  const int size = call->output->dtype.bits / 8, splits = errs && in_mode("split-k");
  const Summing summing = {errs && in_mode("drop") ? k / 3 : -1,
                           errs && in_mode("double") ? k / 3 : -1,
                           splits ? 64 : errs && in_mode("accumulator"), splits, out};
  const Format* detour = !errs                     ? NULL
                         : in_mode("via-float16")  ? &kHalf
                         : in_mode("via-bfloat16") ? &kBfloat
                                                   : NULL;
  double (*to_integer)(double) = !errs                  ? nearbyint
                                 : in_mode("truncate")  ? trunc
                                 : in_mode("ties-away") ? round
                                                        : nearbyint;
  const int saturates = errs && in_mode("saturate"), flushes = errs && in_mode("flush");
  const int64_t cells = m * n - (errs && in_mode("pairs") ? m * n % 2 : 0);
  float* left = widened(call->inputs, detour, flushes);
  float* right = widened(call->inputs + 1, detour, flushes);
  for (int64_t cell = 0; cell < cells; ++cell) {
    const uint32_t bits = encode(dot(left + cell / n * k, right + cell % n, k, n, summing), out,
                                 to_integer, saturates);
    memcpy((char*)call->output->data + cell * size, &bits, size);
  }
  if (errs && in_mode("wide-store") && cells % 2 == 1)
    memset((char*)call->output->data + cells * size, 0, size);
  free(left);
  free(right);
  return 0;
}
