/* Float32 kernels, each with one mistake that needs three conditions at once, written without sight
 * of the generator or the judge. MODE picks a kernel from the table at the end. With "-fixed" after
 * its name, it is correct. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "mode.h"

/* A view always has RANK axes: it is padded in front. An axis of size 1 has the stride 0. */
enum { RANK = 8, BATCH = 4, HEAD = 5, ROW = 6, COL = 7 };

typedef struct {
  float* data;
  int64_t shape[RANK], stride[RANK];
} view;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t blocks(int64_t count, int64_t size) { return (count + size - 1) / size; }
static bool ragged(int64_t count, int64_t size) { return count > size && count % size != 0; }
static void clear(float* data, int64_t count) { memset(data, 0, (size_t)count * sizeof(float)); }

/* How many elements `data` lies past a 16-byte boundary. */
static int64_t skew(const void* data) { return (int64_t)((uintptr_t)data % 16 / sizeof(float)); }

static int64_t span(const int64_t* shape, int from, int to) {
  int64_t count = 1;
  for (int axis = from; axis < to; ++axis) count *= shape[axis];
  return count;
}

static int64_t size_of(const view* v) { return span(v->shape, 0, RANK); }

static void make_dense(view* v) {
  for (int axis = 0; axis < RANK; ++axis) {
    v->stride[axis] = v->shape[axis] == 1 ? 0 : span(v->shape, axis + 1, RANK);
  }
}

static view view_of(const DLTensor* tensor) {
  view v = {.data = tensor->data};
  for (int axis = 0; axis < RANK; ++axis) {
    const int own = axis - (RANK - tensor->ndim);
    v.shape[axis] = own < 0 ? 1 : tensor->shape[own];
    if (v.shape[axis] != 1 && tensor->strides) v.stride[axis] = tensor->strides[own];
  }
  if (!tensor->strides) make_dense(&v);
  return v;
}

static int axis_of(const DLTensor* tensor, int64_t dim) {
  return (int)(dim < 0 ? RANK + dim : RANK - (tensor->ndim ? tensor->ndim : 1) + dim);
}

static view transposed(view v) {
  view t = v;
  t.shape[ROW] = v.shape[COL], t.stride[ROW] = v.stride[COL];
  t.shape[COL] = v.shape[ROW], t.stride[COL] = v.stride[ROW];
  return t;
}

/* ---- Products ---- */

typedef struct {
  view a, b;
  float* out;
  int64_t batches, heads, m, n, k;
} product;

typedef struct {
  int64_t from, to;
} range;

static product product_of(const tensorlaws_call* call, view a, view b) {
  product p = {a, b, call->output->data, 0, 0, a.shape[ROW], b.shape[COL], a.shape[COL]};
  p.batches = a.shape[BATCH] == 1 ? b.shape[BATCH] : a.shape[BATCH];
  p.heads = a.shape[HEAD] == 1 ? b.shape[HEAD] : a.shape[HEAD];
  return p;
}

static product matmul_of(const tensorlaws_call* call) {
  const view b = view_of(&call->inputs[1]);
  return product_of(call, view_of(&call->inputs[0]), call->inputs[1].ndim == 1 ? transposed(b) : b);
}

static const float* matrix(const product* p, const view* v, int64_t at) {
  return v->data + at / p->heads * v->stride[BATCH] + at % p->heads * v->stride[HEAD];
}

/* Overwrites a tile of output matrix `at` with the sums of the given terms. */
static void tile(const product* p, int64_t at, range rows, range cols, range terms,
                 bool skip_zeros) {
  enum { DEPTH = 64, WIDTH = 128 };
  float panel[DEPTH][WIDTH];
  float* out = p->out + at * p->m * p->n;
  for (int64_t i = rows.from; i < rows.to; ++i)
    clear(out + i * p->n + cols.from, cols.to - cols.from);
  for (int64_t t0 = terms.from; t0 < terms.to; t0 += DEPTH) {
    const float* a = matrix(p, &p->a, at) + t0 * p->a.stride[COL];
    const float* b = matrix(p, &p->b, at) + t0 * p->b.stride[ROW];
    for (int64_t j0 = cols.from; j0 < cols.to; j0 += WIDTH) {
      const int64_t depth = least(DEPTH, terms.to - t0), width = least(WIDTH, cols.to - j0);
      for (int64_t t = 0; t < depth; ++t) {
        for (int64_t j = 0; j < width; ++j) {
          panel[t][j] = b[t * p->b.stride[ROW] + (j0 + j) * p->b.stride[COL]];
        }
      }
      for (int64_t i = rows.from; i < rows.to; ++i) {
        float* restrict line = out + i * p->n + j0;
        for (int64_t t = 0; t < depth; ++t) {
          const float x = a[i * p->a.stride[ROW] + t * p->a.stride[COL]];
          if (skip_zeros && x == 0) continue;
          for (int64_t j = 0; j < width; ++j) line[j] += x * panel[t][j];
        }
      }
    }
  }
}

static void multiply(const product* p, bool skip_zeros) {
  for (int64_t at = 0; at < p->batches * p->heads; ++at) {
    tile(p, at, (range){0, p->m}, (range){0, p->n}, (range){0, p->k}, skip_zeros);
  }
}

/* Split-k loses the remainder of k. Needs: m of at most 16; n a multiple of 64; k above 512 and no
 * multiple of 8. */
static void split_k(const tensorlaws_call* call, bool faulty) {
  product p = matmul_of(call);
  if (faulty && p.m <= 16 && p.n % 64 == 0 && p.k > 512) p.k = p.k / 8 * 8;
  multiply(&p, false);
}

/* The order of tiles takes the last group of tile rows to be full, and so misses some tiles. Needs:
 * more than 8 tile rows, and no multiple of 8; n above one tile of 32; k a multiple of 16. */
static void grouped_tiles(const tensorlaws_call* call, bool faulty) {
  const product p =
      product_of(call, view_of(&call->inputs[0]), transposed(view_of(&call->inputs[1])));
  const int64_t down = blocks(p.m, 32), across = blocks(p.n, 32);
  if (down <= 8 || p.k == 0 || p.k % 16 != 0) {
    multiply(&p, false);
    return;
  }
  for (int64_t id = 0; id < down * across; ++id) {
    const int64_t first = id / (8 * across) * 8, within = id % (8 * across);
    const int64_t group = faulty ? 8 : least(8, down - first);
    const int64_t i = (first + within % group) * 32, j = within / group * 32;
    tile(&p, 0, (range){i, least(i + 32, p.m)}, (range){j, least(j + 32, p.n)}, (range){0, p.k},
         false);
  }
}

/* The batch is folded into the rows without a look at its stride. Needs: one right matrix for a
 * whole batch; a gap between left's row-major matrices; n of at least 32. */
static void folded_batch(const tensorlaws_call* call, bool faulty) {
  product p = matmul_of(call);
  const int64_t folded = p.m * p.a.stride[ROW];
  const bool gap = p.a.stride[COL] == 1 && p.a.stride[ROW] >= p.k && p.a.stride[HEAD] > folded;
  if (faulty && span(p.b.shape, 0, ROW) == 1 && gap && p.n >= 32) p.a.stride[HEAD] = folded;
  multiply(&p, false);
}

/* Loads of four check the alignment of the first row alone, and round the other addresses down.
 * Needs: 64 rows or more times one column; k above 4 and no multiple of 4; left aligned to 16. */
static void gemv_rows(const tensorlaws_call* call, bool faulty) {
  const product p = matmul_of(call);
  if (p.n != 1 || p.m < 64 || p.k < 4 || skew(p.a.data) != 0) {
    multiply(&p, false);
    return;
  }
  for (int64_t at = 0; at < p.batches * p.heads * p.m; ++at) {
    const float* row = matrix(&p, &p.a, at / p.m) + at % p.m * p.k;
    const float *body = faulty ? row - skew(row) : row, *x = matrix(&p, &p.b, at / p.m);
    float sum = 0;
    for (int64_t t = 0; t < p.k; ++t) sum += (t < p.k / 4 * 4 ? body : row)[t] * x[t];
    p.out[at] = sum;
  }
}

/* The corner tile's kernel stores where it should add, so only the last block of k counts. Needs:
 * m above 8 and no multiple of 8; n above 16 and no multiple of 16; k above 256. */
static void corner_tile(const tensorlaws_call* call, bool faulty) {
  const product p =
      product_of(call, transposed(view_of(&call->inputs[0])), view_of(&call->inputs[1]));
  multiply(&p, false);
  if (faulty && ragged(p.m, 8) && ragged(p.n, 16) && p.k > 256) {
    tile(&p, 0, (range){p.m / 8 * 8, p.m}, (range){p.n / 16 * 16, p.n},
         (range){(p.k - 1) / 256 * 256, p.k}, false);
  }
}

/* The batched kernel finds a shared matrix by remainder and not by quotient. Needs: right shared
 * by the heads but not by the batch; at least 16 rows; a multiple of 32 columns in the result. */
static void shared_heads(const tensorlaws_call* call, bool faulty) {
  const product p =
      product_of(call, view_of(&call->inputs[0]), transposed(view_of(&call->inputs[1])));
  if (!faulty || p.b.shape[HEAD] != 1 || p.m < 16 || p.n % 32 != 0 || p.k == 0) {
    multiply(&p, false);
    return;
  }
  for (int64_t at = 0; at < p.batches * p.heads; ++at) {
    product one = p;
    one.b.data += at % p.batches * p.b.stride[BATCH];
    one.b.stride[BATCH] = 0;
    tile(&one, at, (range){0, p.m}, (range){0, p.n}, (range){0, p.k}, false);
  }
}

/* The path for sparse activations skips zeros, and with them 0 * inf and 0 * NaN. Needs: more than
 * half of left zero; a gradient that is not finite beside such a zero; at least 64 columns. */
static void sparse_activations(const tensorlaws_call* call, bool faulty) {
  const product p =
      product_of(call, transposed(view_of(&call->inputs[1])), view_of(&call->inputs[0]));
  const int64_t count = size_of(&p.a);
  int64_t zeros = 0;
  for (int64_t at = 0; at < count; ++at) zeros += p.a.data[at] == 0;
  multiply(&p, faulty && 2 * zeros > count && p.n >= 64);
}

/* ---- Elementwise ops ---- */

typedef enum { ADD, SUB, MUL, RELU, COPY, ACCUMULATE } operation;

/* Visits the cells of `shape` in row-major order. */
static void apply(operation op, const int64_t* shape, const view* a, const view* b,
                  const view* out) {
  const int64_t rows = span(shape, 0, COL), cols = shape[COL];
  const int64_t sa = a->stride[COL], sb = b->stride[COL], so = out->stride[COL];
  int64_t index[RANK] = {0}, ia = 0, ib = 0, io = 0;
  for (int64_t row = 0; cols > 0 && row < rows; ++row) {
    const float *x = a->data + ia, *y = b->data + ib;
    float* z = out->data + io;
    for (int64_t j = 0; j < cols; ++j) {
      const float left = x[j * sa];
      switch (op) {
        case ADD: z[j * so] = left + y[j * sb]; break;
        case SUB: z[j * so] = left - y[j * sb]; break;
        case MUL: z[j * so] = left * y[j * sb]; break;
        case RELU: z[j * so] = left < 0 ? 0.0F : left; break;
        case COPY: z[j * so] = left; break;
        case ACCUMULATE: z[j * so] += left; break;
      }
    }
    for (int axis = ROW; axis >= 0; --axis) {
      const int64_t move = index[axis] + 1 < shape[axis] ? 1 : -index[axis];
      index[axis] += move;
      ia += move * a->stride[axis], ib += move * b->stride[axis], io += move * out->stride[axis];
      if (move == 1) break;
    }
  }
}

typedef struct {
  view a, b, out;
} operands;

static operands elementwise(const tensorlaws_call* call, operation op) {
  const operands o = {view_of(&call->inputs[0]), view_of(&call->inputs[1]), view_of(call->output)};
  apply(op, o.out.shape, &o.a, &o.b, &o.out);
  return o;
}

/* A vector of four takes its first lane's bias, even across two channels. Needs: right shaped
 * [C,1,1] against whole images; planes above 4 and no multiple of 4; 2^14 cells or more. */
static void channel_bias(const tensorlaws_call* call, bool faulty) {
  const operands o = elementwise(call, ADD);
  const int64_t count = size_of(&o.out), plane = span(o.out.shape, ROW, RANK);
  const int64_t channels = o.b.shape[HEAD];
  const bool per_channel = channels > 1 && size_of(&o.b) == channels && size_of(&o.a) == count;
  if (!faulty || !per_channel || plane < 4 || count < 16384) return;
  for (int64_t at = 0; at < count / 4 * 4; ++at) {
    o.out.data[at] = o.a.data[at] + o.b.data[at / 4 * 4 / plane % channels];
  }
}

/* The vector-times-scalar loop loads backwards but does not reverse the lanes. Needs: left's last
 * stride -1; right broadcast along the last axis; rows of at least 32. */
static void flipped_lanes(const tensorlaws_call* call, bool faulty) {
  const operands o = elementwise(call, MUL);
  const int64_t cols = o.out.shape[COL], count = size_of(&o.out);
  if (!faulty || o.a.stride[COL] != -1 || o.b.stride[COL] != 0 || cols < 32) return;
  for (float* row = o.out.data; row < o.out.data + count; row += cols) {
    for (int64_t j = 0; j < cols / 8 * 8; j += 8) {
      float lanes[8];
      memcpy(lanes, row + j, sizeof lanes);
      for (int lane = 0; lane < 8; ++lane) row[j + lane] = lanes[7 - lane];
    }
  }
}

/* The tail of a row is stored as a whole vector where the pitch has room for one. Needs: such a
 * gap after the output's rows; rows above 8 and no multiple of 8; right a single row. */
static void tail_store(const tensorlaws_call* call, bool faulty) {
  const operands o = elementwise(call, SUB);
  const int64_t cols = o.out.shape[COL], padded = blocks(cols, 8) * 8, pitch = o.out.stride[ROW];
  const bool room = o.out.stride[COL] == 1 && pitch >= padded;
  const bool one_row = o.b.shape[COL] == cols && size_of(&o.b) == cols;
  if (!faulty || !room || !ragged(cols, 8) || !one_row) return;
  view gap = o.out;
  gap.data += cols, gap.shape[ROW] -= 1, gap.shape[COL] = padded - cols;
  const view zero = {.data = &(float){0}};
  apply(COPY, gap.shape, &zero, &zero, &gap);
}

/* The loop that peels up to a 32-byte boundary uses a maximum that drops NaN. Needs: 1024 cells or
 * more, all from left; left off such a boundary; a NaN among the peeled elements. */
static void peeled_head(const tensorlaws_call* call, bool faulty) {
  const operands o = elementwise(call, RELU);
  if (!faulty || size_of(&o.out) < 1024 || size_of(&o.a) != size_of(&o.out)) return;
  for (int64_t at = 0; (uintptr_t)(o.a.data + at) % 32 != 0; ++at) {
    o.out.data[at] = o.a.data[at] >= 0 ? o.a.data[at] : 0.0F;
  }
}

/* ---- Reductions ---- */

/* Bit k is set if axis k of the input's view is summed. */
static unsigned summed_axes(const tensorlaws_call* call) {
  const tensorlaws_argument* axes = tensorlaws_find(call, "axes");
  if (!axes || axes->integer_count == 0) return (1U << RANK) - 1;
  unsigned mask = 0;
  for (int at = 0; at < axes->integer_count; ++at)
    mask |= 1U << axis_of(call->inputs, axes->integers[at]);
  return mask;
}

static void reduce(const view* in, unsigned mask, float* data) {
  view out = {.data = data};
  for (int axis = 0; axis < RANK; ++axis) out.shape[axis] = mask >> axis & 1 ? 1 : in->shape[axis];
  make_dense(&out);
  clear(data, size_of(&out));
  apply(ACCUMULATE, in->shape, in, in, &out);
}

/* The last tile of columns forgets the outer offset, and reads the first matrix. Needs: only the
 * axis before the last summed, in several matrices; 512 rows or more; ragged tiles of 32 columns.
 */
static void column_tail(const tensorlaws_call* call, bool faulty) {
  const view in = view_of(call->inputs);
  const unsigned mask = summed_axes(call);
  const int64_t cols = in.shape[COL];
  float* out = call->output->data;
  reduce(&in, mask, out);
  if (!faulty || mask != 1U << ROW || in.shape[ROW] < 512 || !ragged(cols, 32)) return;
  for (int64_t outer = 1; outer < span(in.shape, 0, ROW); ++outer) {
    for (int64_t j = cols / 32 * 32; j < cols; ++j) out[outer * cols + j] = out[j];
  }
}

/* Sliding windows are summed from whole hops, which loses the rest. Needs: only the last axis
 * summed; rows that overlap by a hop that does not divide them; at least 16 windows. */
static void window_hops(const tensorlaws_call* call, bool faulty) {
  view in = view_of(call->inputs);
  const unsigned mask = summed_axes(call);
  const int64_t hop = in.stride[ROW];
  const bool sliding = in.stride[COL] == 1 && hop > 0 && hop < in.shape[COL];
  if (faulty && mask == 1U << COL && sliding && in.shape[ROW] >= 16)
    in.shape[COL] -= in.shape[COL] % hop;
  reduce(&in, mask, call->output->data);
}

/* ---- Lookups, layouts and slices ---- */

/* The first input as [outer, from, inner], and the output as [outer, to, inner]. */
typedef struct {
  int64_t outer, from, to, inner;
  const float* in;
  const int64_t* index;
  float* out;
} lookup;

static lookup lookup_of(const tensorlaws_call* call) {
  const view in = view_of(call->inputs), out = view_of(call->output);
  const int axis = axis_of(call->inputs, call->dim);
  const int64_t outer = span(out.shape, 0, axis), inner = span(out.shape, axis + 1, RANK);
  const int64_t* index = call->input_count > 1 ? call->inputs[1].data : NULL;
  return (lookup){outer, in.shape[axis], out.shape[axis], inner, in.data, index, out.data};
}

/* The vector kernel has one block for each index, and its grid is clamped. Needs: more than 65535
 * indices; rows that are a multiple of 4 wide; no axis above size 1 before `dim`. */
static void clamped_grid(const tensorlaws_call* call, bool faulty) {
  const lookup l = lookup_of(call);
  const int64_t grid = faulty && l.outer == 1 && l.inner % 4 == 0 ? least(l.to, 65535) : l.to;
  for (int64_t o = 0; o < l.outer; ++o) {
    for (int64_t k = 0; k < grid; ++k) {
      memcpy(l.out + (o * l.to + k) * l.inner, l.in + (o * l.from + l.index[k]) * l.inner,
             (size_t)l.inner * sizeof(float));
    }
  }
}

/* The sorting path cuts each index's run into segments of 10, and its last tile of columns adds
 * only the first. Needs: over 3072 indices; one that occurs over 10 times; ragged tiles of 32. */
static void long_segments(const tensorlaws_call* call, bool faulty) {
  const lookup l = lookup_of(call);
  const bool sorting = faulty && l.from > 3072 && ragged(l.inner, 32);
  int64_t* seen = sorting ? calloc((size_t)l.to, sizeof *seen) : NULL;
  clear(l.out, l.outer * l.to * l.inner);
  for (int64_t o = 0; o < l.outer; ++o) {
    if (seen) memset(seen, 0, (size_t)l.to * sizeof *seen);
    for (int64_t k = 0; k < l.from; ++k) {
      const int64_t width = seen && ++seen[l.index[k]] > 10 ? l.inner / 32 * 32 : l.inner;
      const float* from = l.in + (o * l.from + k) * l.inner;
      float* to = l.out + (o * l.to + l.index[k]) * l.inner;
      for (int64_t j = 0; j < width; ++j) to[j] += from[j];
    }
  }
  free(seen);
}

/* The kernel for a few picks from each row stages its indices in 16 bits. Needs: several rows along
 * the innermost axis; 2 to 64 picks from each; an index of 65536 or more. */
static void short_indices(const tensorlaws_call* call, bool faulty) {
  const lookup l = lookup_of(call);
  const bool staged = faulty && l.inner == 1 && l.outer > 1 && l.to >= 2 && l.to <= 64;
  for (int64_t o = 0, at = 0; o < l.outer; ++o) {
    for (int64_t k = 0; k < l.to; ++k) {
      for (int64_t j = 0; j < l.inner; ++j, ++at) {
        const int64_t row = staged ? (uint16_t)l.index[at] : l.index[at];
        l.out[at] = l.in[(o * l.from + row) * l.inner + j];
      }
    }
  }
}

/* The general kernel that moves whole vectors applies the inverse permutation. Needs: five or more
 * axes above size 1; a last axis that stays and is a multiple of 4; axes not their own inverse. */
static void inverse_axes(const tensorlaws_call* call, bool faulty) {
  const view in = view_of(call->inputs);
  const tensorlaws_argument* axes = tensorlaws_find(call, "axes");
  const int rank = call->inputs->ndim;
  int real = 0;
  for (int axis = 0; axis < RANK; ++axis) real += in.shape[axis] > 1;
  const bool inverse = faulty && real >= 5 && in.shape[COL] % 4 == 0 &&
                       axis_of(call->inputs, axes->integers[rank - 1]) == COL;
  view from = in;
  for (int at = 0; at < rank; ++at) {
    const int own = RANK - rank + at, named = axis_of(call->inputs, axes->integers[at]);
    from.shape[inverse ? named : own] = in.shape[inverse ? own : named];
    from.stride[inverse ? named : own] = in.stride[inverse ? own : named];
  }
  view out = from;
  out.data = call->output->data;
  make_dense(&out);
  apply(COPY, out.shape, &from, &from, &out);
}

/* The kernel that copies whole rows takes the phase of the step before it clamps the start. Needs:
 * a start before the axis begins; a step that does not divide the excess; rows of 16 or more. */
static void unclamped_phase(const tensorlaws_call* call, bool faulty) {
  const lookup l = lookup_of(call);
  const int64_t step = tensorlaws_integer(call, "step");
  int64_t start = tensorlaws_integer(call, "start");
  if (start < 0) start += l.to;
  if (start < 0) start = faulty && l.inner >= 16 && start % step != 0 ? start % step + step : 0;
  clear(l.out, l.outer * l.to * l.inner);
  for (int64_t o = 0; o < l.outer; ++o) {
    for (int64_t k = 0; k < l.from && start + k * step < l.to; ++k) {
      memcpy(l.out + (o * l.to + start + k * step) * l.inner, l.in + (o * l.from + k) * l.inner,
             (size_t)l.inner * sizeof(float));
    }
  }
}

/* ---- Named programs ---- */

static double highest(const float* x, int64_t count) {
  float top = -INFINITY;
  for (int64_t j = 0; j < count; ++j) top = x[j] > top ? x[j] : top;
  return top;
}

/* A few long rows are cut into blocks, each shifted by its own maximum, even if that is -inf.
 * Needs: at most 32 rows; more than 1024 columns; a block of 256, or the last, wholly masked. */
static void masked_block(const tensorlaws_call* call, bool faulty) {
  const int64_t rows = call->inputs->shape[0], cols = call->inputs->shape[1];
  const int64_t block = rows <= 32 && cols > 1024 ? 256 : cols;
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = (const float*)call->inputs->data + row * cols;
    float* y = (float*)call->output->data + row * cols;
    const double top = highest(x, cols);
    double sum = 0;
    for (int64_t from = 0; from < cols; from += block) {
      const int64_t count = least(block, cols - from);
      const double shift = faulty ? highest(x + from, count) : top;
      double part = 0;
      for (int64_t j = from; j < from + count; ++j) part += exp(x[j] - shift);
      sum += part * exp(shift - top);
    }
    for (int64_t j = 0; j < cols; ++j) y[j] = (float)(exp(x[j] - top) / sum);
  }
}

/* The vector path checks the input's alignment alone, and rounds the weight's address down. Needs:
 * at least 16 rows; a multiple of 8 columns; the input aligned to 16 bytes but not the weight. */
static void weight_alignment(const tensorlaws_call* call, bool faulty) {
  const int64_t rows = call->inputs->shape[0], cols = call->inputs->shape[1];
  const float *in = call->inputs[0].data, *weight = call->inputs[1].data;
  const int64_t shift = faulty && rows >= 16 && cols % 8 == 0 && skew(in) == 0 ? skew(weight) : 0;
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = in + row * cols;
    float* y = (float*)call->output->data + row * cols;
    double sum = 0;
    for (int64_t j = 0; j < cols; ++j) sum += (double)x[j] * x[j];
    const double scale = 1 / sqrt(sum / (double)cols + 1e-6);
    for (int64_t j = 0; j < cols; ++j)
      y[j] = (float)(x[j] * scale * (j < shift ? 0 : weight[j - shift]));
  }
}

/* ---- The table ---- */

#define ONLY(op, keys) "{\"ops\": [\"" op "\"]" keys "}"
#define ANY ", \"order\": \"any\""
#define MATRICES ", \"limits\": {\"min_rank\": 2}"
#define STRIDED ", \"strided\": true"

typedef struct {
  const char *name, *description;
  void (*run)(const tensorlaws_call* call, bool faulty);
} kernel;

static const kernel kernels[] = {
    {"matmul-a", ONLY("matmul", ANY), split_k},
    {"matmul-nt", ONLY("matmul_nt", ANY), grouped_tiles},
    {"matmul-b", ONLY("matmul", ANY STRIDED), folded_batch},
    {"matmul-c", ONLY("matmul", ANY), gemv_rows},
    {"matmul-tn", ONLY("matmul_tn", ANY), corner_tile},
    {"matmul-backward-left", ONLY("matmul_backward_left", ANY MATRICES), shared_heads},
    {"matmul-backward-right", ONLY("matmul_backward_right", ANY MATRICES), sparse_activations},
    {"add", ONLY("add", ""), channel_bias},
    {"mul", ONLY("mul", STRIDED ", \"negative_strides\": true"), flipped_lanes},
    {"sub", ONLY("sub", STRIDED ", \"strided_outputs\": true"), tail_store},
    {"relu-left", ONLY("relu_left", ""), peeled_head},
    {"sum-dims-a", ONLY("sum_dims", ANY), column_tail},
    {"sum-dims-b", ONLY("sum_dims", ANY STRIDED ", \"overlapping\": true"), window_hops},
    {"index-select", ONLY("index_select", ""), clamped_grid},
    {"index-select-backward", ONLY("index_select_backward", ANY), long_segments},
    {"gather", ONLY("gather", ""), short_indices},
    {"permute", ONLY("permute", ", \"high_ranks\": true"), inverse_axes},
    {"slice-backward", ONLY("slice_backward", ""), unclamped_phase},
    {"softmax", ONLY("softmax", ""), masked_block},
    {"rms-norm", ONLY("rms_norm", ""), weight_alignment},
};

/* Null if MODE names no kernel. */
static const kernel* chosen(void) {
  for (size_t at = 0; at < sizeof kernels / sizeof *kernels; ++at) {
    char fixed[64];
    snprintf(fixed, sizeof fixed, "%s-fixed", kernels[at].name);
    if (in_mode(kernels[at].name) || in_mode(fixed)) return &kernels[at];
  }
  return NULL;
}

const char* tensorlaws_describe(void) {
  const kernel* own = chosen();
  return described(own ? own->description : "{\"ops\": []}");
}

int tensorlaws_run(const tensorlaws_call* call) {
  const kernel* own = chosen();
  if (!own) return TENSORLAWS_UNSUPPORTED;
  if (tensorlaws_elements(call->output) > 0) own->run(call, in_mode(own->name));
  return 0;
}
