/* The interface of a tensorlaws plug-in: a shared library that defines the two functions at the end
 * of this file. It is C99, and there is nothing to link. See docs/reference/plugins.md.
 *
 * A plug-in is sent only what it declares. By default that is valid requests on contiguous CPU
 * tensors with byte_offset 0. Unlike in DLPack, which promises 256 bytes, `data` is aligned only to
 * its element, unless the plug-in declares an "alignment". */
#ifndef TENSORLAWS_PLUGIN_H
#define TENSORLAWS_PLUGIN_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What tensorlaws_run returns, if not 0. */
enum {
  TENSORLAWS_REFUSED = -1,     /* the request is invalid; stands for any of the codes below */
  TENSORLAWS_UNSUPPORTED = -2, /* the kernel does not take this case, which is counted as skipped */

  TENSORLAWS_RANK_EXCEEDED = 1,
  TENSORLAWS_CAPACITY_EXCEEDED = 2,
  TENSORLAWS_INCOMPATIBLE_BROADCAST = 6,
  TENSORLAWS_AXES_LENGTH_MISMATCH = 12,
  TENSORLAWS_AXIS_OUT_OF_BOUNDS = 13,
  TENSORLAWS_DUPLICATE_AXIS = 14,
  TENSORLAWS_ELEMENT_COUNT_MISMATCH = 15,
  TENSORLAWS_REPEATED_INFERRED = 17,
  TENSORLAWS_AMBIGUOUS_INFERRED = 18,
  TENSORLAWS_STEP_NOT_POSITIVE = 19,
  TENSORLAWS_OUT_OF_RANGE = 20,
  TENSORLAWS_INDEX_RANK_MISMATCH = 21,
  TENSORLAWS_INDEX_SHAPE_MISMATCH = 22,
  TENSORLAWS_NOT_BROADCASTABLE = 100,
  TENSORLAWS_NOT_REDUCIBLE = 101,
  TENSORLAWS_RANK_MISMATCH = 105,
  TENSORLAWS_INNER_DIMENSION_MISMATCH = 106,
  TENSORLAWS_NOT_LOGITS = 107,
  TENSORLAWS_TARGET_OUT_OF_RANGE = 108,
  TENSORLAWS_GRADIENT_SHAPE_MISMATCH = 200
};

/* One of an op's arguments, under its name in case files. This struct never grows. */
typedef struct {
  const char* name;
  const int64_t* integers; /* a shape's sizes, a list of axes, or one integer */
  int32_t integer_count;
  float scalar; /* a value, or 1 or 0 for a boolean */
} tensorlaws_argument;

/* Everything that it points to is valid only during the call. */
typedef struct {
  size_t size; /* sizeof(tensorlaws_call); fields are only ever appended */
  const char* op;
  int64_t dim;            /* may be negative, to count from the last axis; 0 if the op has none */
  const DLTensor* inputs; /* of the declared types; `strides` is never null */
  int32_t input_count;
  DLTensor* output; /* shaped and allocated, but not cleared; contiguous by default */
  const tensorlaws_argument* arguments;
  int32_t argument_count;
  int32_t splits;       /* cut the work into 2^splits pieces; -1 leaves that to the kernel */
  void* stream;         /* a cudaStream_t if "device" is "cuda", and otherwise null */
  int32_t output_count; /* `output` points to this many; only a reference can have more than one */
} tensorlaws_call;

/* Null if the op has no such argument. */
static inline const tensorlaws_argument* tensorlaws_find(const tensorlaws_call* call,
                                                         const char* name) {
  for (int32_t at = 0; at < call->argument_count; ++at) {
    if (strcmp(call->arguments[at].name, name) == 0) return &call->arguments[at];
  }
  return NULL; /* NOLINT(modernize-use-nullptr) */
}

/* A float or boolean argument. 0 if the op has no such argument. */
static inline float tensorlaws_scalar(const tensorlaws_call* call, const char* name) {
  const tensorlaws_argument* argument = tensorlaws_find(call, name);
  return argument ? argument->scalar : 0.0F;
}

/* An integer argument, such as a slice's "start". 0 if the op has no such argument. */
static inline int64_t tensorlaws_integer(const tensorlaws_call* call, const char* name) {
  const tensorlaws_argument* argument = tensorlaws_find(call, name);
  return argument && argument->integer_count > 0 ? argument->integers[0] : 0;
}

/* The number of elements. */
static inline int64_t tensorlaws_elements(const DLTensor* tensor) {
  uint64_t count = 1;
  for (int32_t axis = 0; axis < tensor->ndim; ++axis) count *= (uint64_t)tensor->shape[axis];
  return (int64_t)count;
}

#if defined(__GNUC__)
#define TENSORLAWS_EXPORT __attribute__((visibility("default")))
#else
#define TENSORLAWS_EXPORT
#endif

/* JSON such as {"name": "mine", "ops": ["matmul"], "order": "any"}. */
TENSORLAWS_EXPORT const char* tensorlaws_describe(void);

/* Must write every cell (element) of the output before it returns; on a GPU, it may return once
 * that is queued. It is called from one thread at a time, unless it declares "concurrent". */
TENSORLAWS_EXPORT int tensorlaws_run(const tensorlaws_call* call);

#ifdef __cplusplus
}
#endif

#endif
