// CUB's stable sort, as its documentation describes it. See cuda_runtime.h.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer() = default;
  DoubleBuffer(T* current, T* other) : buffers{current, other} {}

  T* Current() const { return buffers[0]; }

  std::array<T*, 2> buffers{};
};

struct DeviceRadixSort {
  template <class Key, class Value, class Count>
  static cudaError_t SortPairs(void* scratch, std::size_t& bytes, DoubleBuffer<Key>& keys,
                               DoubleBuffer<Value>& values, Count count, int begin_bit, int end_bit,
                               cudaStream_t stream) {
    constexpr std::size_t kScratchBytes = 1024;
    if (scratch == nullptr) {
      bytes = kScratchBytes;
      return cudaSuccess;
    }
    if (bytes < kScratchBytes || begin_bit >= end_bit) return cudaErrorInvalidValue;
    std::swap(keys.buffers[0], keys.buffers[1]);
    std::swap(values.buffers[0], values.buffers[1]);
    return simulator::queue(stream, [=] {
      std::memset(scratch, -1, kScratchBytes);
      const int unused = 8 * sizeof(Key) - end_bit;
      std::vector<std::pair<Key, Count>> order;
      order.reserve(count);
      for (Count at = 0; at < count; ++at) {
        order.emplace_back(static_cast<Key>(keys.buffers[1][at] << unused) >> unused >> begin_bit,
                           at);
      }
      std::ranges::sort(order);
      for (Count at = 0; at < count; ++at) {
        keys.Current()[at] = keys.buffers[1][order[at].second];
        values.Current()[at] = values.buffers[1][order[at].second];
      }
    });
  }
};

}  // namespace cub
