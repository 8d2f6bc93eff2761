// A generic kernel in which each thread computes its own output cells. Most ops need no other.
//
// A `Cells` has:
//   kIsReduction      whether each cell is a sum, so a thread makes one call of `at`, not several
//   at<kWidth>(cell)  the values of `kWidth` consecutive cells
//   allows_float4()   optional: whether `at<4>` is valid for every cell that is a multiple of 4
#pragma once

#include <cstdint>

#include "cuda/queue.h"
#include "plan/device.h"

namespace tensorlaws::kernels::internal::gpu {

/// Consecutive floats, which one instruction loads or stores.
template <int kWidth>
struct alignas(kWidth * sizeof(float)) Floats {
  float at[kWidth];
};

inline bool is_float4_aligned(const float* values) {
  return reinterpret_cast<std::uintptr_t>(values) % alignof(Floats<4>) == 0;
}

/// `load` and `store` bind a reference, so that UndefinedBehaviorSanitizer checks the alignment.
template <int kWidth>
__device__ Floats<kWidth> load(const float* values) {
  const Floats<kWidth>& place = *reinterpret_cast<const Floats<kWidth>*>(values);
  return place;
}

template <int kWidth>
__device__ void store(const Floats<kWidth>& values, float* to) {
  Floats<kWidth>& place = *reinterpret_cast<Floats<kWidth>*>(to);
  place = values;
}

/// Loads along an axis. If `kWidth` is above 1, `stride` must be 0 or 1.
template <int kWidth>
__device__ Floats<kWidth> load(const float* values, [[maybe_unused]] int64_t stride) {
  if constexpr (kWidth == 4) {
    if (stride == 0) return {{*values, *values, *values, *values}};
  }
  return load<kWidth>(values);
}

template <class Cells, int kWidth, int kIterations>
__global__ void __launch_bounds__(kThreads) write_each_cell(Cells cells, Range range) {
  constexpr int kCellsPerIteration = kThreads * kWidth;
  const int64_t size = range.end - range.begin;
  for (int64_t chunk = first_chunk(); chunk * kIterations * kCellsPerIteration < size;
       chunk = next_chunk(chunk)) {
    const int64_t first = chunk * kIterations * kCellsPerIteration + thread_number() * kWidth;
    if (first >= size) return;
    // With no store or branch between them, the loads of all iterations can be in flight together.
    Floats<kWidth> values[kIterations];
#pragma unroll
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      const int64_t at = first + iteration * kCellsPerIteration;
      values[iteration] = cells.template at<kWidth>(range.begin + (at < size ? at : first));
    }
#pragma unroll
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      const int64_t at = first + iteration * kCellsPerIteration;
      if (at < size) store(values[iteration], range.out + at);
    }
  }
}

template <int kWidth, class Cells>
void launch_cells(const Queue& queue, const Cells& cells, const Range& range) {
  constexpr int kIterations = Cells::kIsReduction ? 1 : 4 / kWidth;
  if (range.begin == range.end) return;
  queue.launch(write_each_cell<Cells, kWidth, kIterations>,
               ceil_div(range.end - range.begin, kThreads * kWidth * kIterations), cells, range);
}

template <class Cells>
void write_cells(const Queue& queue, const Cells& cells, const Range& range) {
  int64_t done = 0;
  if constexpr (requires { cells.allows_float4(); }) {
    if (cells.allows_float4() && range.begin % 4 == 0 && is_float4_aligned(range.out)) {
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
