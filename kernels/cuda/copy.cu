// Layouts and slices.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

struct CopiedCells {
  static constexpr bool kIsReduction = false;

  InputPointer source;
  LoopNest<1> loops;

  bool reads_halves() const { return !source.is_float32(); }

  bool allows_fours() const {
    return loops.reads_in_fours(0) && (loops.inner_stride(0) == 0 || is_aligned_for_fours(source));
  }

  template <int kWidth, bool kHalves>
  __device__ Floats<kWidth> at(int64_t cell) const {
    return load<kWidth, kHalves>(source, loops.at(cell)[0], loops.inner_stride(0));
  }
};

/// A copy whose source is contiguous along another axis than its output. A row is contiguous in the
/// output, and a column in the source.
struct Transposition {
  InputPointer source;
  OutputPointer out;
  /// The number of columns, and their stride in the source.
  Loop columns;
  /// The number of rows, and their stride in the output.
  Loop rows;
  int64_t tiles;
  /// Maps a tile's number to its offsets in the source and the output, and its first row and
  /// column.
  LoopNest<4> corners;
};

/// Goes through shared memory, so that both the reads and the writes are coalesced.
template <bool kHalves>
__global__ void __launch_bounds__(kThreads) transpose_tiles(Transposition transposition) {
  // One float of padding avoids bank conflicts.
  __shared__ float tile[kTurnedSide][kTurnedSide + 1];
  constexpr int kLines = kThreads / kTurnedSide;
  const int lane = thread_number() % kTurnedSide;
  const int line = thread_number() / kTurnedSide;
  for (int64_t chunk = first_chunk(); chunk < transposition.tiles; chunk = next_chunk(chunk)) {
    const LoopNest<4>::Offsets corner = transposition.corners.at(chunk);
    const int64_t rows = transposition.rows.size - corner[2];
    const int64_t columns = transposition.columns.size - corner[3];
#pragma unroll
    for (int first = 0; first < kTurnedSide; first += kLines) {
      const int column = first + line;
      if (lane < rows && column < columns) {
        const int64_t offset = corner[0] + column * transposition.columns.stride + lane;
        tile[column][lane] = load<1, kHalves>(transposition.source, offset).at[0];
      }
    }
    __syncthreads();
#pragma unroll
    for (int first = 0; first < kTurnedSide; first += kLines) {
      const int row = first + line;
      if (row < rows && lane < columns) {
        store<kHalves>(Floats<1>{tile[lane][row]}, transposition.out,
                       corner[1] + row * transposition.rows.stride + lane);
      }
    }
    __syncthreads();
  }
}

/// The axis with stride 1 in the source, if a tiled transposition pays. Otherwise 0.
std::size_t contiguous_axis(const CopyWork& work) {
  if (work.axes[0].stride <= 1 || work.axes[0].size < kLeastTurned) return 0;
  for (std::size_t at = 1; at < work.axes.size(); ++at) {
    if (work.axes[at].stride == 1 && work.axes[at].size >= kLeastTurned) return at;
  }
  return 0;
}

Transposition transposition_of(const CopyWork& work, std::size_t contiguous, OutputPointer out) {
  std::array<LoopNest<4>::Axis, 4> axes;
  Loop rows;
  int64_t tiles = 1;
  int64_t out_stride = 1;
  for (std::size_t at = 0; at < axes.size(); out_stride *= work.axes[at++].size) {
    const Loop& axis = work.axes[at];
    const int64_t side = at == 0 || at == contiguous ? kTurnedSide : 1;
    axes[at] = {
        ceil_div(axis.size, side),
        {axis.stride * side, out_stride * side, at == contiguous ? side : 0, at == 0 ? side : 0}};
    tiles *= axes[at].size;
    if (at == contiguous) rows = {axis.size, out_stride};
  }
  return {work.source, out, work.axes[0], rows, tiles, LoopNest<4>(axes)};
}

/// The backward of a slice.
struct PlacedCells {
  static constexpr bool kIsReduction = false;

  PlaceWork work;
  Divisor slab;
  Divisor run_stride;

  bool reads_halves() const { return !work.source.is_float32(); }

  bool allows_fours() const {
    return (work.slab | work.start | work.run | work.runs.stride) % 4 == 0 &&
           is_aligned_for_fours(work.source);
  }

  template <int kWidth, bool kHalves>
  __device__ Floats<kWidth> at(int64_t cell) const {
    const Division place = slab.divide(cell);
    if (place.rest < work.start) return {};
    const Division run = run_stride.divide(place.rest - work.start);
    if (run.quotient >= work.runs.size || run.rest >= work.run) return {};
    return load<kWidth, kHalves>(
        work.source, (place.quotient * work.runs.size + run.quotient) * work.run + run.rest);
  }
};

}  // namespace

void write(const Queue& queue, const CopyWork& work, const WriteRanges& write_ranges) {
  std::array<LoopNest<1>::Axis, 4> axes;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    axes[at] = {work.axes[at].size, {work.axes[at].stride}};
  }
  const CopiedCells cells{work.source, LoopNest<1>(axes)};
  const std::size_t contiguous = contiguous_axis(work);
  write_ranges([&](const TypedRange& range) {
    // A tile's cells are spread over the output, so tiles are used only to write all of it.
    if (contiguous == 0 || range.end - range.begin < work.cells()) {
      return write_cells(queue, cells, range);
    }
    const Transposition transposition = transposition_of(work, contiguous, range.out);
    const bool has_halves = cells.reads_halves() || !range.out.is_float32();
    queue.launch(has_halves ? transpose_tiles<true> : transpose_tiles<false>, transposition.tiles,
                 transposition);
  });
}

void write(const Queue& queue, const PlaceWork& work, const WriteRanges& write_ranges) {
  write_cells(queue, PlacedCells{work, Divisor(work.slab), Divisor(work.runs.stride)},
              write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
