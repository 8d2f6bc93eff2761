// Layouts and slices.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

struct CopiedCells {
  static constexpr bool kFolds = false;

  const float* source;
  Walk<1> walk;

  bool has_fours() const {
    return walk.moves_in_fours(0) && (walk.inner_step(0) == 0 || is_aligned_for_fours(source));
  }

  template <int kWidth>
  __device__ Words<kWidth> at(int64_t cell) const {
    return load<kWidth>(source + walk.at(cell)[0], walk.inner_step(0));
  }
};

/// A copy in which the source's lines cross the output's. Rows run along the output's innermost
/// axis, and columns along the source's.
struct Turn {
  const float* source;
  float* out;
  /// With their steps in the source.
  Loop columns;
  /// With their steps in the output.
  Loop rows;
  int64_t tiles;
  /// Of a tile: its positions in the source and the output, and its first row and column.
  Walk<4> corners;
};

/// Through shared memory, so that neighbouring threads both read and write neighbouring words.
__global__ void __launch_bounds__(kThreads) turn_tiles(Turn turn) {
  // The extra word puts the words of a column in different banks.
  __shared__ float tile[kTurnedSide][kTurnedSide + 1];
  constexpr int kLines = kThreads / kTurnedSide;
  const int lane = thread_number() % kTurnedSide;
  const int line = thread_number() / kTurnedSide;
  for (int64_t share = first_share(); share < turn.tiles; share = next_share(share)) {
    const Walk<4>::Positions corner = turn.corners.at(share);
    const int64_t rows = turn.rows.extent - corner[2];
    const int64_t columns = turn.columns.extent - corner[3];
#pragma unroll
    for (int first = 0; first < kTurnedSide; first += kLines) {
      const int column = first + line;
      if (lane < rows && column < columns) {
        tile[column][lane] = turn.source[corner[0] + column * turn.columns.step + lane];
      }
    }
    __syncthreads();
#pragma unroll
    for (int first = 0; first < kTurnedSide; first += kLines) {
      const int row = first + line;
      if (row < rows && lane < columns) {
        turn.out[corner[1] + row * turn.rows.step + lane] = tile[lane][row];
      }
    }
    __syncthreads();
  }
}

/// The axis along which the source's words are neighbours, if tiles are worth it. Otherwise 0.
std::size_t crossing_axis(const CopyWork& work) {
  if (work.axes[0].step <= 1 || work.axes[0].extent < kLeastTurned) return 0;
  for (std::size_t at = 1; at < work.axes.size(); ++at) {
    if (work.axes[at].step == 1 && work.axes[at].extent >= kLeastTurned) return at;
  }
  return 0;
}

Turn turn_of(const CopyWork& work, std::size_t crossing, float* out) {
  std::array<Walk<4>::Axis, 4> axes;
  Loop rows;
  int64_t tiles = 1;
  int64_t out_step = 1;
  for (std::size_t at = 0; at < axes.size(); out_step *= work.axes[at++].extent) {
    const Loop& axis = work.axes[at];
    const int64_t side = at == 0 || at == crossing ? kTurnedSide : 1;
    axes[at] = {ceil_div(axis.extent, side),
                {axis.step * side, out_step * side, at == crossing ? side : 0, at == 0 ? side : 0}};
    tiles *= axes[at].extent;
    if (at == crossing) rows = {axis.extent, out_step};
  }
  return {work.source, out, work.axes[0], rows, tiles, Walk<4>(axes)};
}

/// The backward of a slice.
struct PlacedCells {
  static constexpr bool kFolds = false;

  PlaceWork work;
  Divisor slab;
  Divisor run_step;

  bool has_fours() const {
    return (work.slab | work.start | work.run | work.runs.step) % 4 == 0 &&
           is_aligned_for_fours(work.source);
  }

  template <int kWidth>
  __device__ Words<kWidth> at(int64_t cell) const {
    const Division place = slab.divide(cell);
    if (place.rest < work.start) return {};
    const Division run = run_step.divide(place.rest - work.start);
    if (run.quotient >= work.runs.extent || run.rest >= work.run) return {};
    return load<kWidth>(work.source +
                        (place.quotient * work.runs.extent + run.quotient) * work.run + run.rest);
  }
};

}  // namespace

void write(const Queue& queue, const CopyWork& work, const WriteRanges& write_ranges) {
  std::array<Walk<1>::Axis, 4> axes;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    axes[at] = {work.axes[at].extent, {work.axes[at].step}};
  }
  const CopiedCells cells{work.source, Walk<1>(axes)};
  const std::size_t crossing = crossing_axis(work);
  write_ranges([&](const Range& range) {
    // A tile's cells lie all over the output, so only a whole one is turned.
    if (crossing == 0 || range.end - range.begin < work.cells()) {
      return write_cells(queue, cells, range);
    }
    const Turn turn = turn_of(work, crossing, range.out);
    queue.launch(turn_tiles, turn.tiles, turn);
  });
}

void write(const Queue& queue, const PlaceWork& work, const WriteRanges& write_ranges) {
  write_cells(queue, PlacedCells{work, Divisor(work.slab), Divisor(work.runs.step)}, write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
