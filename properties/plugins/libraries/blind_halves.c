/* Half-precision and float8 kernels, each with one mistake, written without sight of the generator
 * or the judge. MODE picks a kernel from the table at the end. With FIXED set, it is correct. */
#include <math.h>
#include <stdio.h>

#include "mode.h"

typedef struct {
  int bits, fraction_bits, bias;
  uint32_t largest; /* the code of the largest finite value */
  int has_infinity;
} format;

static const format f32 = {32, 23, 127, 0x7f7fffff, 1};
static const format f16 = {16, 10, 15, 0x7bff, 1};
static const format bf16 = {16, 7, 127, 0x7f7f, 1};
static const format e4m3 = {8, 3, 7, 0x7e, 0};
static const format e5m2 = {8, 2, 15, 0x7b, 1};

static float widen(const format* type, uint32_t code) {
  const uint32_t sign = 1U << (type->bits - 1), one = 1U << type->fraction_bits;
  const uint32_t magnitude = code & (sign - 1), fraction = code & (one - 1);
  const int exponent = (int)(magnitude / one), shift = type->bias + type->fraction_bits;
  float value;
  if (magnitude > type->largest) {
    value = type->has_infinity && fraction == 0 ? INFINITY : NAN;
  } else if (exponent == 0) {
    value = ldexpf((float)fraction, 1 - shift);
  } else {
    value = ldexpf((float)(one + fraction), exponent - shift);
  }
  return code & sign ? -value : value;
}

/* Rounds to nearest even. The code after the largest is infinity, or NaN in e4m3. */
static uint32_t encode(const format* type, float value) {
  const uint32_t top = 1U << (type->bits - 1), sign = signbit(value) ? top : 0;
  if (isnan(value)) return top - 1;
  if (isinf(value)) return sign | (type->largest + 1);
  /* Subnormals have the spacing of the lowest normal exponent. */
  int exponent = 1 - type->bias;
  if (value != 0 && ilogbf(value) > exponent) exponent = ilogbf(value);
  /* The leading bit, and any carry from rounding, add to the exponent field. */
  const uint32_t steps = (uint32_t)rintf(ldexpf(fabsf(value), type->fraction_bits - exponent));
  const uint32_t code = ((uint32_t)(exponent + type->bias - 1) << type->fraction_bits) + steps;
  return sign | (code > type->largest ? type->largest + 1 : code);
}

static float rounded(const format* type, float value) { return widen(type, encode(type, value)); }

static float load(const format* type, const DLTensor* tensor, int64_t at) {
  if (type->bits == 32) return ((const float*)tensor->data)[at];
  if (type->bits == 16) return widen(type, ((const uint16_t*)tensor->data)[at]);
  return widen(type, ((const uint8_t*)tensor->data)[at]);
}

static void store(const format* type, DLTensor* tensor, int64_t at, float value) {
  if (type->bits == 16) {
    ((uint16_t*)tensor->data)[at] = (uint16_t)encode(type, value);
  } else {
    ((uint8_t*)tensor->data)[at] = (uint8_t)encode(type, value);
  }
}

/* The element of `input` that is broadcast to a cell of `output`. */
static int64_t source(const DLTensor* input, const DLTensor* output, int64_t cell) {
  int64_t at = 0;
  for (int back = 1; back <= input->ndim; ++back) {
    const int axis = input->ndim - back;
    const int64_t size = output->shape[output->ndim - back];
    if (input->shape[axis] != 1) at += cell % size * input->strides[axis];
    cell /= size;
  }
  return at;
}

static float operand(const format* type, const tensorlaws_call* call, int which, int64_t cell) {
  return load(type, &call->inputs[which], source(&call->inputs[which], call->output, cell));
}

static int split_k(const tensorlaws_call* call, int faulty) {
  const DLTensor *left = call->inputs, *right = left + 1;
  const int64_t depth = left->shape[1], columns = right->shape[1];
  const int64_t cells = tensorlaws_elements(call->output);
  /* A small output cannot keep every core busy, so a long inner axis is shared out. */
  const int parts = depth >= 1024 && cells <= 4096 ? 4 : 1;
  for (int64_t cell = 0; cell < cells; ++cell) {
    float total = 0;
    for (int part = 0; part < parts; ++part) {
      float sum = 0;
      for (int64_t k = depth * part / parts; k < depth * (part + 1) / parts; ++k) {
        const float product = load(&bf16, left, cell / columns * depth + k) *
                              load(&bf16, right, k * columns + cell % columns);
        sum += product;
      }
      total += faulty && parts > 1 ? rounded(&bf16, sum) : sum;
    }
    store(&bf16, call->output, cell, total);
  }
  return 0;
}

/* Moves the fields into a half and corrects the bias, which is exact for every finite value. */
static float widen_by_shift(uint32_t code, int faulty) {
  if (!faulty && (code & 0x7f) == 0x7f) return NAN;
  return widen(&f16, (code & 0x80) << 8 | (code & 0x7f) << 7) * 256;
}

static int finite_nan(const tensorlaws_call* call, int faulty) {
  const DLTensor *left = call->inputs, *right = left + 1;
  const int64_t depth = left->shape[1], columns = right->shape[0];
  const int64_t in_vectors = depth - depth % 16;
  for (int64_t cell = 0; cell < tensorlaws_elements(call->output); ++cell) {
    float sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const uint8_t code = ((const uint8_t*)left->data)[cell / columns * depth + k];
      const float value = k < in_vectors ? widen_by_shift(code, faulty) : widen(&e4m3, code);
      sum += value * load(&e5m2, right, cell % columns * depth + k);
    }
    store(&bf16, call->output, cell, sum);
  }
  return 0;
}

static int straddling_pair(const tensorlaws_call* call, int faulty) {
  const DLTensor *left = call->inputs, *right = left + 1;
  DLTensor* output = call->output;
  const int64_t cells = tensorlaws_elements(output);
  const int64_t width = output->ndim ? output->shape[output->ndim - 1] : 1;
  /* With one bias for each row, a pair of halves can share one load of it. */
  const int row_bias = right->ndim > 0 && right->shape[right->ndim - 1] == 1 &&
                       tensorlaws_elements(left) == cells && width >= 8;
  const int paired = row_bias && (faulty ? cells : width) % 2 == 0;
  const int lanes = paired ? 2 : 1;
  for (int64_t cell = 0; cell < cells; cell += lanes) {
    const float bias = operand(&f16, call, 1, cell);
    for (int lane = 0; lane < lanes; ++lane) {
      store(&f16, output, cell + lane, operand(&f16, call, 0, cell + lane) + bias);
    }
  }
  return 0;
}

static int double_rounding(const tensorlaws_call* call, int faulty) {
  for (int64_t cell = 0; cell < tensorlaws_elements(call->output); ++cell) {
    const float product = operand(&f16, call, 0, cell) * operand(&f16, call, 1, cell);
    /* An e5m2 is the high byte of a half, which makes the way through a half tempting. */
    store(&e5m2, call->output, cell, faulty ? rounded(&f16, product) : product);
  }
  return 0;
}

static int reciprocal_scale(const tensorlaws_call* call, int faulty) {
  const int one_scale = tensorlaws_elements(&call->inputs[1]) == 1;
  for (int64_t cell = 0; cell < tensorlaws_elements(call->output); ++cell) {
    const float value = operand(&bf16, call, 0, cell), scale = operand(&f32, call, 1, cell);
    float scaled = faulty && one_scale ? value * (1 / scale) : value / scale;
    /* A comparison lets NaN through, which fminf would not. */
    if (fabsf(scaled) > 448) scaled = copysignf(448, scaled);
    store(&e4m3, call->output, cell, scaled);
  }
  return 0;
}

static int early_overflow(const tensorlaws_call* call, int faulty) {
  const DLTensor* input = call->inputs;
  const tensorlaws_argument* axes = tensorlaws_find(call, "axes");
  const int count = axes ? axes->integer_count : 0;
  int summed[4] = {0};
  for (int at = 0; at < count && input->ndim > 0; ++at) {
    summed[(axes->integers[at] + input->ndim) % input->ndim] = 1;
  }
  const int64_t cells = tensorlaws_elements(call->output);
  float* sums = calloc((size_t)cells + 1, sizeof(float));
  if (!sums) return TENSORLAWS_UNSUPPORTED;
  for (int64_t at = 0; at < tensorlaws_elements(input); ++at) {
    int64_t cell = 0, rest = at, stride = 1;
    for (int axis = input->ndim - 1; axis >= 0 && count > 0; --axis) {
      if (!summed[axis]) {
        cell += rest % input->shape[axis] * stride;
        stride *= input->shape[axis];
      }
      rest /= input->shape[axis];
    }
    sums[cell] += load(&f16, input, at);
  }
  for (int64_t cell = 0; cell < cells; ++cell) {
    /* 65504 is the largest half, but everything below 65520 rounds to it. */
    const float sum = sums[cell];
    const int overflows = faulty ? fabsf(sum) > 65504 : fabsf(sum) >= 65520;
    store(&f16, call->output, cell, overflows ? copysignf(INFINITY, sum) : sum);
  }
  free(sums);
  return 0;
}

static int half_index(const tensorlaws_call* call, int faulty) {
  const DLTensor *input = call->inputs, *indices = input + 1;
  const int64_t axis = call->dim < 0 ? call->dim + input->ndim : call->dim;
  const int64_t rows = input->shape[axis], picks = indices->shape[axis];
  int64_t inner = 1;
  for (int64_t later = axis + 1; later < input->ndim; ++later) inner *= input->shape[later];
  /* A contiguous row that fits is staged in one tile of halves, together with its indices. */
  const int staged = inner == 1 && rows + picks <= 16384;
  for (int64_t cell = 0; cell < tensorlaws_elements(call->output); ++cell) {
    int64_t row = ((const int32_t*)indices->data)[cell];
    if (staged) {
      /* A slot holds any such index as bits, but as a value only up to 2048. */
      const uint16_t slot = (uint16_t)(faulty ? encode(&f16, (float)row) : (uint32_t)row);
      row = faulty ? (int64_t)widen(&f16, slot) : slot;
      if (row >= rows) row = rows - 1;
    }
    const int64_t at = (cell / inner / picks * rows + row) * inner + cell % inner;
    ((uint16_t*)call->output->data)[cell] = ((const uint16_t*)input->data)[at];
  }
  return 0;
}

static int early_underflow(const tensorlaws_call* call, int faulty) {
  const int swaps = (tensorlaws_integer(call, "dim0") - tensorlaws_integer(call, "dim1")) % 2 != 0;
  const int64_t rows = call->output->shape[0], columns = call->output->shape[1];
  /* 2^-9 is the smallest subnormal, but everything above half of it rounds up to it. */
  const float cutoff = faulty ? 0x1p-9F : 0x1p-10F;
  for (int64_t cell = 0; cell < rows * columns; ++cell) {
    const int64_t row = cell / columns, column = cell % columns;
    float value = load(&bf16, call->inputs, swaps ? column * rows + row : cell);
    /* Whole tiles have their own conversion, with a shortcut for tiny values. */
    const int whole_tile = row < rows - rows % 16 && column < columns - columns % 16;
    if (whole_tile && fabsf(value) < cutoff) value = copysignf(0, value);
    store(&e4m3, call->output, cell, value);
  }
  return 0;
}

typedef struct {
  const char *name, *mistake;
  int (*run)(const tensorlaws_call* call, int faulty);
  const char *op, *keys, *limits; /* the parts of the description */
} kernel;

#define MATRICES ", \"min_rank\": 2, \"max_rank\": 2"

static const kernel kernels[] = {
    {"split_k", "A split inner axis keeps its partial sums in the output's type.", split_k,
     "matmul", "\"dtype\": \"bfloat16\", \"order\": \"any\"", MATRICES},
    {"finite_nan", "The vector loop widens e4m3 by a shift, which turns NaN into 480.", finite_nan,
     "matmul_nt",
     "\"dtype\": [\"float8_e4m3fn\", \"float8_e5m2\"], \"out_dtype\": \"bfloat16\", "
     "\"order\": \"any\"",
     MATRICES},
    {"straddling_pair", "Pairs are used if the total is even, so one can span two rows' biases.",
     straddling_pair, "add", "\"dtype\": \"float16\"", ""},
    {"double_rounding", "The product is rounded to a half, and then again to e5m2.",
     double_rounding, "mul", "\"dtype\": \"float16\", \"out_dtype\": \"float8_e5m2\"", ""},
    {"reciprocal_scale", "A single scale is inverted once, and the division becomes a product.",
     reciprocal_scale, "divide",
     "\"dtype\": [\"bfloat16\", \"float32\"], \"out_dtype\": \"float8_e4m3fn\", \"saturate\": true",
     ""},
    {"early_overflow", "A sum is tested against the largest half before it is rounded.",
     early_overflow, "sum_dims", "\"dtype\": \"float16\", \"order\": \"any\"", ""},
    {"half_index", "Staged indices are converted to halves, which rounds those above 2048.",
     half_index, "gather", "\"dtype\": \"float16\", \"index_dtype\": \"int32\"", ""},
    {"early_underflow", "Whole tiles flush values that should round up to the smallest subnormal.",
     early_underflow, "transpose", "\"dtype\": \"bfloat16\", \"out_dtype\": \"float8_e4m3fn\"",
     MATRICES},
};

/* An unknown mode stops the run, so that a misspelling is not taken for a missed fault. */
static const kernel* chosen(void) {
  const size_t count = sizeof kernels / sizeof *kernels;
  for (size_t at = 0; at < count; ++at) {
    if (in_mode(kernels[at].name)) return &kernels[at];
  }
  fputs("MODE must be one of these:\n", stderr);
  for (size_t at = 0; at < count; ++at) {
    fprintf(stderr, "  %s: %s\n", kernels[at].name, kernels[at].mistake);
  }
  exit(EXIT_FAILURE);
}

const char* tensorlaws_describe(void) {
  static char text[512];
  const kernel* mode = chosen();
  snprintf(text, sizeof text,
           "{\"name\": \"%s\", \"ops\": [\"%s\"], %s, \"limits\": {\"max_elements\": 1048576%s}}",
           mode->name, mode->op, mode->keys, mode->limits);
  return described(text);
}

int tensorlaws_run(const tensorlaws_call* call) { return chosen()->run(call, !getenv("FIXED")); }
