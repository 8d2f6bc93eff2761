// Mistakes in reductions, layouts and slices.
#include "faults/one_input.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "engine/spec/spec.h"
#include "faults/blind/lists.h"

namespace tensorlaws::blind {
namespace {

using namespace faults;

constexpr int64_t kLanes = 8;

/// A negative axis or position counts from the end.
int64_t wrapped(int64_t at, int64_t axis_size) { return at < 0 ? at + axis_size : at; }

/// The start or the stop of a slice.
int64_t clamped(int64_t at, int64_t axis_size) {
  return std::clamp<int64_t>(wrapped(at, axis_size), 0, axis_size);
}

float add_up(const OneInput& work, int64_t cell, float sum) {
  for (const int64_t position : work.terms_of(cell)) sum += work.floats[position];
  return sum;
}

/// How many neighbouring cells add neighbouring values. It is 0 unless they have two terms or more.
int64_t summed_columns(const OneInput& work) {
  const std::vector<int64_t> terms = work.terms_of(0);
  return terms.size() < 2 ? 0 : terms[1];
}

void alternating_axes_merged(const OneInput& work, const Piece& piece) {
  const AxisSizes& shape = work.shape;
  if (shape.size() != 4 || std::ranges::min(shape) < 2) return work.compute(piece);
  const int64_t terms = shape[0] * shape[2];
  const int64_t cells = shape[1] * shape[3];
  // Axis 2 is the last that is summed, and the last term lies at the end of axes 0 and 2 alone.
  const int64_t last = (shape[0] - 1) * count_of(shape, 1) + (shape[2] - 1) * shape[3];
  if (work.terms_of(0).back() != last) return work.compute(piece);
  // Three groups of axes have a loop of their own. Four are taken for a matrix [summed, kept].
  piece.fill([&](int64_t cell) {
    float sum = 0;
    for (int64_t k = 0; k < terms; ++k) sum += work.floats[k * cells + cell];
    return sum;
  });
}

void columns_start_from_row(const OneInput& work, const Piece& piece) {
  if (summed_columns(work) < 4 * kLanes) return work.compute(piece);
  // Copying the first row saves a pass. It is the same as starting from -0.0.
  piece.fill([&](int64_t cell) { return add_up(work, cell, -0.0F); });
}

void strip_tail_not_cleared(const OneInput& work, const Piece& piece) {
  constexpr int64_t kStrip = 512;
  work.compute(piece);
  const int64_t columns = summed_columns(work);
  if (columns <= kStrip) return;
  // The strip's sums are cleared by whole vectors, so a tail goes on from the strip before.
  for (int64_t cell = piece.begin; cell < piece.end; ++cell) {
    if (cell % columns < columns / kLanes * kLanes) continue;
    piece[cell] = add_up(work, cell, add_up(work, cell - kStrip, 0));
  }
}

void merges_by_outer_size(const OneInput& work, const Piece& piece) {
  const auto rank = std::ssize(work.shape);
  if (rank < 3) return work.compute(piece);
  Integers axes(rank);
  if (work.op == "permute") {
    axes = work.list("axes");
  } else {
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes[wrapped(work.integer("dim0"), rank)], axes[wrapped(work.integer("dim1"), rank)]);
  }
  AxisSizes strides;
  for (const int64_t axis : axes) strides.push_back(count_of(work.shape, wrapped(axis, rank) + 1));
  // The test for merging two axes should use the inner axis's size, but uses the outer's.
  AxisSizes used = strides;
  for (int64_t axis = rank - 2; axis >= 0; --axis) {
    // It divides, because the product of a huge stride and a huge size may not fit.
    if (strides[axis] % strides[axis + 1] == 0 &&
        strides[axis] / strides[axis + 1] == work.output[axis]) {
      used[axis] = used[axis + 1] * work.output[axis + 1];
    }
  }
  if (used == strides) return work.compute(piece);
  piece.fill([&](int64_t cell) {
    int64_t position = 0;
    for (int64_t axis = rank - 1; axis >= 0; --axis) {
      position += cell % work.output[axis] * used[axis];
      cell /= work.output[axis];
    }
    return work.floats[position];
  });
}

void doubling_loses_phase(const OneInput& work, const Piece& piece) {
  constexpr int64_t kLongestCopy = 8192;
  const int64_t period = count_of(work.shape);
  const auto block =
      std::ranges::find_if(work.shape, [](int64_t axis_size) { return axis_size != 1; });
  const bool repeats_whole =
      std::equal(block, work.shape.end(), work.output.end() - (work.shape.end() - block));
  if (!repeats_whole || period > kLongestCopy) return work.compute(piece);
  // The output's front is copied after itself. To stay in the cache, the copies stop growing at a
  // length that need not be a multiple of the input's.
  int64_t doubled = period;
  while (doubled < kLongestCopy) doubled *= 2;
  piece.fill([&](int64_t cell) {
    return work.floats[(cell < doubled ? cell : (cell - doubled) % kLongestCopy) % period];
  });
}

ShapeOrCode duplicates_before_wrap(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->name() != "permute" || right != std::unexpected(Refusal::DuplicateAxis)) {
    return right;
  }
  // The axes are compared as they were given, so -1 is not seen to be the last.
  const auto& axes = call.request.argument<Integers>("axes");
  if (std::set(axes.begin(), axes.end()).size() < axes.size()) return right;
  const Dims& input = call.request.inputs[0].shape;
  Dims shape;
  for (const int64_t axis : axes) shape.push_back(input[wrapped(axis, std::ssize(input))]);
  return shape;
}

ShapeOrCode slice_length_wraps(const FaultCall& call, const ShapeOrCode& right) {
  if (call.request.op->name() != "slice" || !right) return right;
  const auto argument = [&](const std::string& key) { return call.request.argument<int64_t>(key); };
  Dims shape = call.request.inputs[0].shape;
  std::uint32_t& axis_size = shape[wrapped(argument("dim"), std::ssize(shape))];
  const int64_t span = clamped(argument("stop"), axis_size) - clamped(argument("start"), axis_size);
  if (span <= std::numeric_limits<int64_t>::max() - (argument("step") - 1)) return right;
  // (span + step - 1) / step has wrapped, and a length that is not positive means an empty slice.
  axis_size = 0;
  return shape;
}

void step_two_loads_pairs(const OneInput& work, const Piece& piece) {
  work.compute(piece);
  const int64_t axis = wrapped(work.integer("dim"), std::ssize(work.shape));
  if (work.integer("step") != 2 || count_of(work.shape, axis + 1) != 1) return;
  const int64_t axis_size = work.shape[axis];
  const int64_t length = work.output[axis];
  const int64_t start = clamped(work.integer("start"), axis_size);
  // A vector is the even lanes of two loads. The last odd lane may lie past the input.
  for (int64_t cell = piece.begin + kLanes - 1; cell < piece.end; ++cell) {
    if (cell % length % kLanes != kLanes - 1) continue;
    [[maybe_unused]] const volatile float odd_lane =
        work.floats[cell / length * axis_size + start + 2 * (cell % length) + 1];
  }
}

void long_gap_in_lines(const OneInput& work, const Piece& piece) {
  constexpr int64_t kWorthStreaming = 2048;
  constexpr int64_t kLine = 16;
  const bool selects = work.op == "select_backward";
  const int64_t axis = wrapped(work.integer("dim"), std::ssize(work.output));
  const int64_t inner = count_of(work.output, axis + 1);
  const int64_t block = work.output[axis] * inner;
  const int64_t run = (selects ? 1 : work.integer("length")) * inner;
  const int64_t gap = block - run;
  if (run == 0 || gap < kWorthStreaming) return work.compute(piece);
  const int64_t first =
      wrapped(work.integer(selects ? "index" : "start"), work.output[axis]) * inner;
  const int64_t last = count_of(work.output) - block + first;
  for (int64_t cell = piece.begin; cell < piece.end; ++cell) {
    const int64_t past_start = (cell + block - first) % block;
    // The zeros between two runs are streamed in whole cache lines, and the rest is forgotten.
    if (first < cell && cell < last && past_start >= block - gap % kLine) continue;
    piece[cell] = past_start < run ? work.floats[cell / block * run + past_start] : 0.0F;
  }
}

}  // namespace

Faults one_input_faults() {
  const std::vector<std::string_view> along_axes = {"sum_dims", "reduce_to", "sum_to_size"};
  return {
      {"alternating-axes-merged", "sums axes 0 and 2 of four as if they were neighbours",
       in_ops(along_axes, alternating_axes_merged)},
      {"columns-start-from-row", "starts wide column sums from the first row, and so keeps a -0.0",
       in_ops(along_axes, columns_start_from_row)},
      {"strip-tail-not-cleared", "does not clear the tail of a later strip of 512 column sums",
       in_ops(along_axes, strip_tail_not_cleared)},
      {"merges-by-outer-extent", "uses the wrong axis's size to decide whether two axes merge",
       in_ops({"permute", "transpose"}, merges_by_outer_size)},
      {"doubling-loses-phase", "repeats a block in copies of 8192 values, whatever its length",
       in_ops({"broadcast_to"}, doubling_loses_phase)},
      {"duplicates-before-wrap", "looks for a repeated axis before wrapping the negative ones",
       duplicates_before_wrap},
      {"slice-length-wraps", "overflows as it rounds up the length for a huge step",
       slice_length_wraps},
      {"step-two-loads-pairs", "loads the value after the last that a step of 2 picks",
       in_ops({"slice"}, step_two_loads_pairs)},
      {"long-gap-in-lines", "clears only whole cache lines of a long gap between two runs",
       in_ops({"narrow_backward", "select_backward"}, long_gap_in_lines)},
  };
}

}  // namespace tensorlaws::blind
