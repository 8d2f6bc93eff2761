// One block's tile of a product. Both sides go through shared memory, a panel of terms at a time,
// and each thread keeps its cells in registers from the first term to the last.
#pragma once

#include "cuda/cells.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {

/// A block's rows, columns and terms, and the side of each thread's square of cells.
template <int kBlockRows, int kBlockColumns, int kPanelTerms, int kOwnSide>
struct Tile {
  static constexpr int kRows = kBlockRows;
  static constexpr int kColumns = kBlockColumns;
  static constexpr int kTerms = kPanelTerms;
  static constexpr int kOwn = kOwnSide;
};

/// Whole batches of a product.
struct TiledProduct {
  Lines left;
  Lines right;
  int64_t rows;
  int64_t columns;
  int64_t terms;
  /// `out[0]` is cell `first_cell`.
  float* out;
  int64_t first_cell;
  Interval tiles;
  /// Of a tile: its positions in both sides and the output, and its first row and column.
  Walk<5> corners;
};

/// One side of a tile. `kAlongTerms` says which way its words are neighbours, and so which way
/// neighbouring threads fetch them.
template <int kLines, int kTerms, int kOwn, bool kAlongTerms>
class Side {
 public:
  /// A thread's lines come in runs that one instruction loads. Neighbouring threads have
  /// neighbouring runs, and so use different banks.
  static constexpr int kRun = kOwn < 4 ? kOwn : 4;
  static constexpr int kSharers = kLines / kOwn;

  /// The extra run puts a line's terms in different banks.
  struct Panel {
    Words<kRun> runs[kTerms][kLines / kRun + 1];
  };

  /// Which of the tile's lines is a thread's `own`th.
  __device__ static int line_of(int sharer, int own) {
    return (own / kRun * kSharers + sharer) * kRun + own % kRun;
  }

  __device__ static void read(const Panel& panel, int term, int sharer, float (&words)[kOwn]) {
#pragma unroll
    for (int first = 0; first < kOwn; first += kRun) {
      const Words<kRun> run = panel.runs[term][first / kRun * kSharers + sharer];
#pragma unroll
      for (int lane = 0; lane < kRun; ++lane) words[first + lane] = run.at[lane];
    }
  }

  /// `lines` are left from the tile's first on, which is at `corner`.
  __device__ Side(const Lines& side, int64_t corner, int64_t lines)
      : side_(side),
        lines_(static_cast<int>(lines < kLines ? lines : kLines)),
        next_(corner + line(0) * side.line_step + term(0) * side.term_step) {}

  /// Loads the next panel into registers. Past the last term both sides are +0.0. Adding their
  /// product changes no sum, since a fold from +0.0 is never -0.0.
  __device__ void fetch(int64_t terms_left) {
    const int terms = static_cast<int>(terms_left < kTerms ? terms_left : kTerms);
    const int64_t jump = kLineJump * side_.line_step + kTermJump * side_.term_step;
#pragma unroll
    for (int at = 0; at < kFetches; ++at) {
      fetched_[at] = line(at) < lines_ && term(at) < terms ? side_.words[next_ + at * jump] : 0.0F;
    }
    next_ += kTerms * side_.term_step;
  }

  __device__ void store(Panel& panel) const {
#pragma unroll
    for (int at = 0; at < kFetches; ++at) {
      panel.runs[term(at)][line(at) / kRun].at[line(at) % kRun] = fetched_[at];
    }
  }

 private:
  static constexpr int kFetches = kLines * kTerms / kThreads;
  static constexpr int kLineJump = kAlongTerms ? kThreads / kTerms : 0;
  static constexpr int kTermJump = kAlongTerms ? 0 : kThreads / kLines;
  static_assert(kFetches * kThreads == kLines * kTerms);
  static_assert(kThreads % kLines == 0 && kThreads % kTerms == 0);

  /// Of the word that this thread fetches `at`th.
  __device__ static int line(int at) {
    return static_cast<int>(kAlongTerms ? threadIdx.x / kTerms : threadIdx.x % kLines) +
           at * kLineJump;
  }
  __device__ static int term(int at) {
    return static_cast<int>(kAlongTerms ? threadIdx.x % kTerms : threadIdx.x / kLines) +
           at * kTermJump;
  }

  Lines side_;
  int lines_;
  int64_t next_;
  float fetched_[kFetches]{};
};

/// Two blocks on a multiprocessor let one add while the other waits at a barrier.
template <class Shape, bool kLeftAlongTerms, bool kRightAlongTerms>
__global__ void __launch_bounds__(kThreads, 2) multiply_tiles(TiledProduct product) {
  constexpr int kTerms = Shape::kTerms;
  constexpr int kOwn = Shape::kOwn;
  using Left = Side<Shape::kRows, kTerms, kOwn, kLeftAlongTerms>;
  using Right = Side<Shape::kColumns, kTerms, kOwn, kRightAlongTerms>;
  static_assert(Left::kSharers * Right::kSharers == kThreads);
  // One pair of panels is added while the other is filled.
  __shared__ typename Left::Panel left_panels[2];
  __shared__ typename Right::Panel right_panels[2];
  const int down = thread_number() / Right::kSharers;
  const int across = thread_number() % Right::kSharers;

  for (int64_t share = first_share(); share < product.tiles.size(); share = next_share(share)) {
    const Walk<5>::Positions corner = product.corners.at(product.tiles.begin + share);
    const int64_t rows = product.rows - corner[3];
    const int64_t columns = product.columns - corner[4];
    Left left(product.left, corner[0], rows);
    Right right(product.right, corner[1], columns);
    left.fetch(product.terms);
    right.fetch(product.terms);

    float sums[kOwn][kOwn]{};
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
        float lefts[kOwn];
        float rights[kOwn];
        Left::read(left_panels[full], term, down, lefts);
        Right::read(right_panels[full], term, across, rights);
#pragma unroll
        for (int i = 0; i < kOwn; ++i) {
#pragma unroll
          for (int j = 0; j < kOwn; ++j) {
            sums[i][j] = __fadd_rn(sums[i][j], __fmul_rn(lefts[i], rights[j]));
          }
        }
      }
      full = 1 - full;
    }
    __syncthreads();  // The next tile fills the same panels.

    float* out = product.out + (corner[2] - product.first_cell);
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const int row = Left::line_of(down, i);
#pragma unroll
      for (int j = 0; j < kOwn; ++j) {
        const int column = Right::line_of(across, j);
        if (row < rows && column < columns) out[row * product.columns + column] = sums[i][j];
      }
    }
  }
}

}  // namespace tensorlaws::kernels::internal::gpu
