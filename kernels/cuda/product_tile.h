// One block's tile of a matmul. Both operands go through shared memory, a panel of terms at a time,
// and each thread keeps its sums in registers from the first term to the last. With `kHalves` it
// takes any mix of types: a value is widened on its way into shared memory, and a sum is rounded as
// it is stored.
#pragma once

#include "cuda/cells.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {

/// A block's rows, columns and terms per panel. A thread sums kPerThread by kPerThread cells.
template <int kBlockRows, int kBlockColumns, int kPanelTerms, int kThreadSide>
struct Tile {
  static constexpr int kRows = kBlockRows;
  static constexpr int kColumns = kBlockColumns;
  static constexpr int kTerms = kPanelTerms;
  static constexpr int kPerThread = kThreadSide;
};

/// Whole batches of a product.
struct TiledProduct {
  TypedLines left;
  TypedLines right;
  int64_t rows;
  int64_t columns;
  int64_t terms;
  /// `out[0]` is cell `first_cell`.
  OutputPointer out;
  int64_t first_cell;
  Interval tiles;
  /// Maps a tile's number to its offsets in both operands and the output, and to its first row and
  /// column.
  LoopNest<5> corners;
};

/// Loads one operand of a tile. `kAlongTerms` says whether it is contiguous along k or across
/// lines, which decides how threads are assigned to coalesce their loads.
template <int kLines, int kTerms, int kPerThread, bool kAlongTerms, bool kHalves>
class OperandLoader {
 public:
  /// A thread's lines come in runs that one instruction loads. Adjacent threads take adjacent runs,
  /// which avoids bank conflicts.
  static constexpr int kRun = kPerThread < 4 ? kPerThread : 4;
  static constexpr int kThreadsAcross = kLines / kPerThread;

  /// One run of padding avoids bank conflicts between a line's terms.
  struct Panel {
    Floats<kRun> runs[kTerms][kLines / kRun + 1];
  };

  /// The tile's line that is line number `own` of `thread`.
  __device__ static int line_of(int thread, int own) {
    return (own / kRun * kThreadsAcross + thread) * kRun + own % kRun;
  }

  __device__ static void read(const Panel& panel, int term, int thread,
                              float (&values)[kPerThread]) {
#pragma unroll
    for (int first = 0; first < kPerThread; first += kRun) {
      const Floats<kRun> run = panel.runs[term][first / kRun * kThreadsAcross + thread];
#pragma unroll
      for (int lane = 0; lane < kRun; ++lane) values[first + lane] = run.at[lane];
    }
  }

  /// `corner` is the offset of the tile's first line, and `lines` counts from there to the last.
  __device__ OperandLoader(const TypedLines& operand, int64_t corner, int64_t lines)
      : operand_(operand),
        lines_(static_cast<int>(lines < kLines ? lines : kLines)),
        next_(corner + line(0) * operand.line_stride + term(0) * operand.term_stride) {}

  /// Loads the next panel into registers. Past the last term both operands are +0.0. Adding their
  /// product changes no sum, since a sum that starts at +0.0 is never -0.0.
  __device__ void fetch(int64_t terms_left) {
    const int terms = static_cast<int>(terms_left < kTerms ? terms_left : kTerms);
    const int64_t jump = kLineJump * operand_.line_stride + kTermJump * operand_.term_stride;
#pragma unroll
    for (int at = 0; at < kFetches; ++at) {
      fetched_[at] = line(at) < lines_ && term(at) < terms ? bits_at(next_ + at * jump) : 0;
    }
    next_ += kTerms * operand_.term_stride;
  }

  __device__ void store(Panel& panel) const {
#pragma unroll
    for (int at = 0; at < kFetches; ++at) {
      panel.runs[term(at)][line(at) / kRun].at[line(at) % kRun] =
          is_float32() ? __uint_as_float(fetched_[at])
                       : widen<false>(fetched_[at], operand_.values.type);
    }
  }

 private:
  static constexpr int kFetches = kLines * kTerms / kThreads;
  static constexpr int kLineJump = kAlongTerms ? kThreads / kTerms : 0;
  static constexpr int kTermJump = kAlongTerms ? 0 : kThreads / kLines;
  static_assert(kFetches * kThreads == kLines * kTerms);
  static_assert(kThreads % kLines == 0 && kThreads % kTerms == 0);

  __device__ bool is_float32() const { return !kHalves || operand_.values.is_float32(); }

  __device__ std::uint32_t bits_at(int64_t offset) const {
    return is_float32() ? __float_as_uint(operand_.values.template as<float>()[offset])
                        : operand_.values.template as<std::uint16_t>()[offset];
  }

  /// The line and the term of this thread's load number `at`.
  __device__ static int line(int at) {
    return static_cast<int>(kAlongTerms ? threadIdx.x / kTerms : threadIdx.x % kLines) +
           at * kLineJump;
  }
  __device__ static int term(int at) {
    return static_cast<int>(kAlongTerms ? threadIdx.x % kTerms : threadIdx.x / kLines) +
           at * kTermJump;
  }

  TypedLines operand_;
  int lines_;
  int64_t next_;
  /// Bits, since widening them at once would wait for the loads.
  std::uint32_t fetched_[kFetches]{};
};

/// Two blocks on a multiprocessor let one add while the other waits at a barrier.
template <class Shape, bool kLeftAlongTerms, bool kRightAlongTerms, bool kHalves>
__global__ void __launch_bounds__(kThreads, 2) multiply_tiles(TiledProduct product) {
  constexpr int kTerms = Shape::kTerms;
  constexpr int kPerThread = Shape::kPerThread;
  using Left = OperandLoader<Shape::kRows, kTerms, kPerThread, kLeftAlongTerms, kHalves>;
  using Right = OperandLoader<Shape::kColumns, kTerms, kPerThread, kRightAlongTerms, kHalves>;
  static_assert(Left::kThreadsAcross * Right::kThreadsAcross == kThreads);
  // Double buffering: one pair of panels is read while the other is filled.
  __shared__ typename Left::Panel left_panels[2];
  __shared__ typename Right::Panel right_panels[2];
  const int down = thread_number() / Right::kThreadsAcross;
  const int across = thread_number() % Right::kThreadsAcross;

  for (int64_t chunk = first_chunk(); chunk < product.tiles.size(); chunk = next_chunk(chunk)) {
    const LoopNest<5>::Offsets corner = product.corners.at(product.tiles.begin + chunk);
    const int64_t rows = product.rows - corner[3];
    const int64_t columns = product.columns - corner[4];
    Left left(product.left, corner[0], rows);
    Right right(product.right, corner[1], columns);
    left.fetch(product.terms);
    right.fetch(product.terms);

    float sums[kPerThread][kPerThread]{};
    int full = 0;
    for (int64_t terms_left = product.terms; terms_left > 0; terms_left -= kTerms) {
      left.store(left_panels[full]);
      right.store(right_panels[full]);
      // Before the barrier, so that the compiler cannot move these loads down to their use.
      left.fetch(terms_left - kTerms);
      right.fetch(terms_left - kTerms);
      __syncthreads();
#pragma unroll
      for (int term = 0; term < kTerms; ++term) {
        float lefts[kPerThread];
        float rights[kPerThread];
        Left::read(left_panels[full], term, down, lefts);
        Right::read(right_panels[full], term, across, rights);
#pragma unroll
        for (int i = 0; i < kPerThread; ++i) {
#pragma unroll
          for (int j = 0; j < kPerThread; ++j) {
            sums[i][j] = __fadd_rn(sums[i][j], __fmul_rn(lefts[i], rights[j]));
          }
        }
      }
      full = 1 - full;
    }
    __syncthreads();  // The next tile fills the same panels.

    const OutputPointer out = product.out + (corner[2] - product.first_cell);
    const auto store_each = [&](const auto& store) {
#pragma unroll
      for (int i = 0; i < kPerThread; ++i) {
        const int row = Left::line_of(down, i);
#pragma unroll
        for (int j = 0; j < kPerThread; ++j) {
          const int column = Right::line_of(across, j);
          if (row < rows && column < columns) store(row * product.columns + column, sums[i][j]);
        }
      }
    };
    if (!kHalves || out.is_float32()) {
      store_each([&](int64_t at, float sum) { out.as<float>()[at] = sum; });
    } else {
      store_each(
          [&](int64_t at, float sum) { out.as<std::uint16_t>()[at] = round_to(out.type, sum); });
    }
  }
}

}  // namespace tensorlaws::kernels::internal::gpu
