// The kernel in which each thread works out its own cells. Most ops need no other.
//
// A `Cells` has:
//   kFolds        whether a cell takes so long that a thread should have only one
//   at<kWidth>    the words of the `kWidth` cells from one on
//   has_fours()   if it has this, whether `at<4>` is right for each cell that is a multiple of 4
#pragma once

#include <cstdint>

#include "cuda/queue.h"
#include "plan/device.h"

namespace tensorlaws::kernels::internal::gpu {

/// Neighbouring words, which one instruction loads or stores.
template <int kWidth>
struct alignas(kWidth * sizeof(float)) Words {
  float at[kWidth];
};

inline bool is_aligned_for_fours(const float* words) {
  return reinterpret_cast<std::uintptr_t>(words) % alignof(Words<4>) == 0;
}

/// These two name a reference, whose alignment UndefinedBehaviorSanitizer checks in the tests.
template <int kWidth>
__device__ Words<kWidth> load(const float* words) {
  const Words<kWidth>& place = *reinterpret_cast<const Words<kWidth>*>(words);
  return place;
}

template <int kWidth>
__device__ void store(const Words<kWidth>& words, float* to) {
  Words<kWidth>& place = *reinterpret_cast<Words<kWidth>*>(to);
  place = words;
}

/// Along an axis. Several words need its step to be 0 or 1.
template <int kWidth>
__device__ Words<kWidth> load(const float* words, [[maybe_unused]] int64_t step) {
  if constexpr (kWidth == 4) {
    if (step == 0) return {{*words, *words, *words, *words}};
  }
  return load<kWidth>(words);
}

template <class Cells, int kWidth, int kTurns>
__global__ void __launch_bounds__(kThreads) write_each_cell(Cells cells, Range range) {
  constexpr int kTurn = kThreads * kWidth;
  const int64_t size = range.end - range.begin;
  for (int64_t share = first_share(); share * kTurns * kTurn < size; share = next_share(share)) {
    const int64_t first = share * kTurns * kTurn + thread_number() * kWidth;
    if (first >= size) return;
    // With no store or branch between them, the turns' loads can be under way together.
    Words<kWidth> words[kTurns];
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const int64_t at = first + turn * kTurn;
      words[turn] = cells.template at<kWidth>(range.begin + (at < size ? at : first));
    }
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const int64_t at = first + turn * kTurn;
      if (at < size) store(words[turn], range.out + at);
    }
  }
}

template <int kWidth, class Cells>
void launch_cells(const Queue& queue, const Cells& cells, const Range& range) {
  constexpr int kTurns = Cells::kFolds ? 1 : 4 / kWidth;
  if (range.begin == range.end) return;
  queue.launch(write_each_cell<Cells, kWidth, kTurns>,
               ceil_div(range.end - range.begin, kThreads * kWidth * kTurns), cells, range);
}

template <class Cells>
void write_cells(const Queue& queue, const Cells& cells, const Range& range) {
  int64_t done = 0;
  if constexpr (requires { cells.has_fours(); }) {
    if (cells.has_fours() && range.begin % 4 == 0 && is_aligned_for_fours(range.out)) {
      done = (range.end - range.begin) / 4 * 4;
      launch_cells<4>(queue, cells, {range.begin, range.begin + done, range.out});
    }
  }
  launch_cells<1>(queue, cells, {range.begin + done, range.end, range.out + done});
}

template <class Cells>
void write_cells(const Queue& queue, const Cells& cells, const WriteRanges& write_ranges) {
  write_ranges([&](const Range& range) { write_cells(queue, cells, range); });
}

}  // namespace tensorlaws::kernels::internal::gpu
