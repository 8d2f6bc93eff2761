// Writes lines (contiguous runs of values) of any length using only whole vectors. Like every
// -inl.h, this is included once for each instruction set.
//
// Masked loads and stores touch neighbouring memory on some targets. So a line's last vector
// overlaps the one before it, and a line shorter than a vector uses a narrower one.
#if defined(TENSORLAWS_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_VECTORS_INL_H
#undef TENSORLAWS_VECTORS_INL_H
#else
#define TENSORLAWS_VECTORS_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include "cpu/kernel.h"
#include "cpu/tuning.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Widest = hn::ScalableTag<float>;

template <class D>
constexpr int64_t kLanes = hn::MaxLanes(D());

/// The next narrower vector, in the sequence 32, 16, 8, 4, 1 lanes.
template <class D>
using Narrower = hn::CappedTag<hn::TFromD<D>, (kLanes<D> > 4 ? kLanes<D> / 2 : 1)>;

/// A product reads its operands only through this and LoadU, so floats may lie at any address. The
/// weights of a model do, if they are mapped from an old safetensors file.
HWY_INLINE float float_at(const float* address) {
  float value = 0;
  std::memcpy(&value, static_cast<const void*>(address), sizeof(value));
  return value;
}

/// A `Source` has `at(d, position)`, which returns a line's values from that position on, as a
/// vector of any width.
struct Zeros {
  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t /*position*/) const {
    return hn::Zero(d);
  }
};

template <class T>
struct Values {
  const T* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::LoadU(d, values + position);
  }
};

/// How many values lie between `at` and the next address aligned to `alignment` values.
template <class T>
HWY_INLINE int64_t to_boundary(const T* at, int64_t alignment) {
  return static_cast<int64_t>(-(reinterpret_cast<std::uintptr_t>(at) / sizeof(T)) % alignment);
}

/// Writes `out[begin]` up to `out[end]`, some of them twice. The source must not read them.
template <class Source, class T, class D = hn::ScalableTag<T>>
HWY_INLINE void store_line(const Source& source, T* HWY_RESTRICT out, int64_t begin, int64_t end) {
  const D d;
  if constexpr (kLanes<D> == 1) {
    for (int64_t at = begin; at < end; ++at) hn::StoreU(source.at(d, at), d, out + at);
  } else if (end - begin < kLanes<D>) {
    store_line<Source, T, Narrower<D>>(source, out, begin, end);
  } else {
    const int64_t last = end - kLanes<D>;
    hn::StoreU(source.at(d, begin), d, out + begin);
    if constexpr (kLanes<D> == kLanes<hn::ScalableTag<T>>) {
      // A store that straddles two cache lines costs as much as two.
      int64_t at = begin + 1 + to_boundary(out + begin + 1, kLanes<D>);
      for (; at + kLanes<D> < last; at += 2 * kLanes<D>) {
        hn::Store(source.at(d, at), d, out + at);
        hn::Store(source.at(d, at + kLanes<D>), d, out + at + kLanes<D>);
      }
      if (at < last) hn::Store(source.at(d, at), d, out + at);
    }
    if (last > begin) hn::StoreU(source.at(d, last), d, out + last);
  }
}

/// The same with non-temporal stores. hwy::FlushStream must follow.
template <class Source, class T>
HWY_NOINLINE void stream_line(const Source source, T* HWY_RESTRICT out, int64_t count) {
  using D = hn::ScalableTag<T>;
  // Stream only whole cache lines: the partial ones at the ends are shared with other writes.
  const int64_t first = std::min(count, to_boundary(out, kPerCacheLine<T>));
  const int64_t last = count - (count - first) % kPerCacheLine<T>;
  for (int64_t at = first; at < last; at += kLanes<D>) {
    hn::Stream(source.at(D(), at), D(), out + at);
  }
  // Not unrolled: each copy of store_line is much code to compile.
  HWY_UNROLL(1)
  for (int edge = 0; edge < 2; ++edge) {
    store_line(source, out, edge == 0 ? 0 : last, edge == 0 ? first : count);
  }
}

template <class Source, class T>
HWY_INLINE void write_line(const Source& source, T* out, int64_t count, bool streamed) {
  if (streamed && count >= tuning::kMinStreamedLine) return stream_line(source, out, count);
  store_line(source, out, 0, count);
}

/// `write_line` for a source that is slow to compile: it has one copy of the source's code, where
/// that has about twenty. The line must be at least a vector long.
template <class D, class Source, class T>
HWY_INLINE void write_vectors(D d, Source& source, T* HWY_RESTRICT out, int64_t count,
                              bool streamed) {
  const int64_t last = count - kLanes<D>;
  // Stream only cache lines that the unaligned vectors at the two ends do not touch.
  int64_t first = to_boundary(out, kPerCacheLine<T>);
  if (first != 0 && first < kLanes<D>) first += kPerCacheLine<T>;
  const int64_t end = to_boundary(out + count, kLanes<D>) == 0 ? count : last;
  const std::uint64_t streamed_count = streamed && count >= tuning::kMinStreamedLine
                                           ? (end - first) / kPerCacheLine<T> * kPerCacheLine<T>
                                           : 0;
  // At most three runs: an unaligned vector, all the aligned ones, and another unaligned one.
  for (int64_t at = 0; at < count;) {
    const int64_t past_boundary = (kLanes<D> - to_boundary(out + at, kLanes<D>)) % kLanes<D>;
    at = std::clamp<int64_t>(at - past_boundary, 0, last);
    const int64_t stop = to_boundary(out + at, kLanes<D>) == 0 ? last : at;
    HWY_UNROLL(1)
    for (; at <= stop; at += kLanes<D>) {
      const auto values = source.at(d, at);
      if (kLanes<D> == kLanes<hn::ScalableTag<T>> &&
          HWY_UNLIKELY(static_cast<std::uint64_t>(at - first) < streamed_count)) {
        hn::Stream(values, d, out + at);
      } else {
        hn::StoreU(values, d, out + at);
      }
    }
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
