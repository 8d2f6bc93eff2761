// Writes lines (contiguous runs of floats) of any length using only whole vectors. Like every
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

#include "cpu/kernel.h"
#include "cpu/tuning.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Widest = hn::ScalableTag<float>;

template <class D>
constexpr int64_t kLanes = hn::MaxLanes(D());

/// The next narrower vector, in the sequence 16, 8, 4, 1 lanes.
template <class D>
using Narrower = hn::CappedTag<float, (kLanes<D> > 4 ? kLanes<D> / 2 : 1)>;

/// A `Source` has `at(d, position)`, which returns a line's values from that position on, as a
/// vector of any width.
struct Zeros {
  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t /*position*/) const {
    return hn::Zero(d);
  }
};

struct Values {
  const float* values;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::LoadU(d, values + position);
  }
};

/// How many floats lie between `at` and the next address aligned to `alignment` floats.
HWY_INLINE int64_t to_boundary(const float* at, int64_t alignment) {
  return static_cast<int64_t>(-(reinterpret_cast<std::uintptr_t>(at) / sizeof(float)) % alignment);
}

/// Writes `out[begin]` up to `out[end]`, some of them twice. The source must not read them.
template <class D = Widest, class Source>
HWY_INLINE void store_line(const Source& source, float* HWY_RESTRICT out, int64_t begin,
                           int64_t end) {
  const D d;
  if constexpr (kLanes<D> == 1) {
    for (int64_t at = begin; at < end; ++at) hn::StoreU(source.at(d, at), d, out + at);
  } else if (end - begin < kLanes<D>) {
    store_line<Narrower<D>>(source, out, begin, end);
  } else {
    const int64_t last = end - kLanes<D>;
    hn::StoreU(source.at(d, begin), d, out + begin);
    if constexpr (kLanes<D> == kLanes<Widest>) {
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
template <class Source>
HWY_NOINLINE void stream_line(const Source source, float* HWY_RESTRICT out, int64_t count) {
  // Stream only whole cache lines: the partial ones at the ends are shared with other writes.
  const int64_t first = std::min(count, to_boundary(out, kCacheLine));
  const int64_t last = count - (count - first) % kCacheLine;
  for (int64_t at = first; at < last; at += kLanes<Widest>) {
    hn::Stream(source.at(Widest(), at), Widest(), out + at);
  }
  for (const Interval& edge : {Interval{0, first}, Interval{last, count}}) {
    store_line(source, out, edge.begin, edge.end);
  }
}

template <class Source>
HWY_INLINE void write_line(const Source& source, float* out, int64_t count, bool streamed) {
  if (streamed && count >= tuning::kMinStreamedLine) return stream_line(source, out, count);
  store_line(source, out, 0, count);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
