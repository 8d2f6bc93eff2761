// A generic kernel in which each thread computes its own output cells. Most ops need no other.
//
// Each is compiled twice: for float32 alone, and with `kHalves` for any mix of types, which it then
// tells apart as it runs. All threads take the same side of those branches.
//
// A `Cells` has:
//   kIsReduction               whether each cell is a sum, so a thread makes one call of `at`
//   at<kWidth, kHalves>(cell)  the values of `kWidth` consecutive cells
//   reads_halves()             whether an input has a 16-bit type
//   allows_fours()             optional: whether a `kWidth` of 4 is valid at every fourth cell
#pragma once

#include <cstdint>

#include "cuda/halves.h"
#include "cuda/queue.h"
#include "plan/device.h"

namespace tensorlaws::kernels::internal::gpu {

/// Consecutive values, which one instruction loads or stores.
template <class T, int kWidth>
struct alignas(kWidth * sizeof(T)) Run {
  T at[kWidth];
};

template <int kWidth>
using Floats = Run<float, kWidth>;

template <class Void>
bool is_aligned_for_fours(TypedPointer<Void> values) {
  return reinterpret_cast<std::uintptr_t>(values.address) % (4 * size_of(values.type)) == 0;
}

/// `load` and `store` bind a reference, so that UndefinedBehaviorSanitizer checks the alignment.
template <int kWidth, class T>
__device__ Run<T, kWidth> load(const T* values) {
  const Run<T, kWidth>& place = *reinterpret_cast<const Run<T, kWidth>*>(values);
  return place;
}

template <int kWidth, class T>
__device__ void store(const Run<T, kWidth>& values, T* to) {
  Run<T, kWidth>& place = *reinterpret_cast<Run<T, kWidth>*>(to);
  place = values;
}

template <int kWidth, bool kHalves>
__device__ Floats<kWidth> load(InputPointer input, int64_t offset) {
  if constexpr (kHalves) {
    if (!input.is_float32()) {
      const auto halves = load<kWidth>(input.as<std::uint16_t>() + offset);
      Floats<kWidth> values;
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane)
        values.at[lane] = widen(halves.at[lane], input.type);
      return values;
    }
  }
  return load<kWidth>(input.as<float>() + offset);
}

/// Loads along an axis. If `kWidth` is above 1, `stride` must be 0 or 1.
template <int kWidth, bool kHalves>
__device__ Floats<kWidth> load(InputPointer input, int64_t offset,
                               [[maybe_unused]] int64_t stride) {
  if constexpr (kWidth == 4) {
    if (stride == 0) {
      const float value = load<1, kHalves>(input, offset).at[0];
      return {{value, value, value, value}};
    }
  }
  return load<kWidth, kHalves>(input, offset);
}

template <bool kHalves, int kWidth>
__device__ void store(const Floats<kWidth>& values, OutputPointer out, int64_t offset) {
  if constexpr (kHalves) {
    if (!out.is_float32()) {
      Run<std::uint16_t, kWidth> halves;
#pragma unroll
      for (int lane = 0; lane < kWidth; ++lane)
        halves.at[lane] = round_to(out.type, values.at[lane]);
      return store(halves, out.as<std::uint16_t>() + offset);
    }
  }
  store(values, out.as<float>() + offset);
}

template <class Cells, int kWidth, int kIterations, bool kHalves>
__global__ void __launch_bounds__(kThreads) write_each_cell(Cells cells, TypedRange range) {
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
      values[iteration] =
          cells.template at<kWidth, kHalves>(range.begin + (at < size ? at : first));
    }
#pragma unroll
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      const int64_t at = first + iteration * kCellsPerIteration;
      if (at < size) store<kHalves>(values[iteration], range.out, at);
    }
  }
}

template <int kWidth, bool kHalves, class Cells>
void launch_cells(const Queue& queue, const Cells& cells, const TypedRange& range) {
  constexpr int kIterations = Cells::kIsReduction || kHalves ? 1 : 4 / kWidth;
  if (range.begin == range.end) return;
  queue.launch(write_each_cell<Cells, kWidth, kIterations, kHalves>,
               ceil_div(range.end - range.begin, kThreads * kWidth * kIterations), cells, range);
}

template <bool kHalves, class Cells>
void write_cells_with(const Queue& queue, const Cells& cells, const TypedRange& range) {
  int64_t done = 0;
  if constexpr (requires { cells.allows_fours(); }) {
    if (cells.allows_fours() && range.begin % 4 == 0 && is_aligned_for_fours(range.out)) {
      done = (range.end - range.begin) / 4 * 4;
      launch_cells<4, kHalves>(queue, cells, {range.begin, range.begin + done, range.out});
    }
  }
  launch_cells<1, kHalves>(queue, cells, {range.begin + done, range.end, range.out + done});
}

template <class Cells>
void write_cells(const Queue& queue, const Cells& cells, const TypedRange& range) {
  if (cells.reads_halves() || !range.out.is_float32()) {
    return write_cells_with<true>(queue, cells, range);
  }
  write_cells_with<false>(queue, cells, range);
}

template <class Cells>
void write_cells(const Queue& queue, const Cells& cells, const WriteRanges& write_ranges) {
  write_ranges([&](const TypedRange& range) { write_cells(queue, cells, range); });
}

}  // namespace tensorlaws::kernels::internal::gpu
