// Applies a formula to a line of any length.
//
// A formula is called with a way to evaluate functions, and a vector. The line is first written
// the quick way, without a branch. The few vectors that this left in doubt are then written again.
#if defined(TENSORLAWS_FUNCTIONS_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_LINES_INL_H
#undef TENSORLAWS_FUNCTIONS_LINES_INL_H
#else
#define TENSORLAWS_FUNCTIONS_LINES_INL_H
#endif

#include <algorithm>

#include "cpu/functions/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// A formula must use it exactly once.
struct Quickly {
  hn::Mask<Widest> decided;

  HWY_INLINE Floats accept(const Attempt<Widest>& attempt) {
    decided = attempt.decided;
    return attempt.value;
  }

  template <class Function>
  HWY_INLINE Floats operator()(Function function, Floats x) {
    return accept(attempt(function, x));
  }
};

struct Surely {
  template <class Function>
  HWY_INLINE Floats operator()(Function /*function*/, Floats x) const {
    return rounded<Function>(Widest(), x);
  }
};

template <class Function>
struct Just {
  template <class Way>
  HWY_INLINE Floats operator()(Way& way, Floats x) const {
    return way(Function(), x);
  }
};

/// Memory that the caller will soon need, which is fetched at the pace of the line. By default that
/// is the line's own input and output.
struct Ahead {
  const float* one = nullptr;
  const float* other = nullptr;
};

/// `out` must not overlap `values`. If it is `streamed`, hwy::FlushStream must follow.
template <class Formula>
HWY_NOINLINE void map_line(const Formula formula, const float* values, float* out, int64_t count,
                           bool streamed = false, Ahead ahead = {}) {
  constexpr int64_t kWidth = kLanes<Widest>;
  constexpr int64_t kVectorsAtOnce = 256;
  const Widest d;
  if (count < kWidth) {
    HWY_ALIGN float padded[2][kWidth];
    hn::Store(splat(values[0]), d, padded[0]);
    std::copy_n(values, count, padded[0]);
    map_line(formula, padded[0], padded[1], kWidth);
    std::copy_n(padded[1], count, out);
    return;
  }
  const int64_t last = count - kWidth;
  const int64_t lead = std::min(count, tuning::kPageValues / 2);
  const float* const one = ahead.one != nullptr ? ahead.one : values + lead;
  const float* const other = ahead.other != nullptr ? ahead.other : streamed ? one : out + lead;
  // At most three runs: an unaligned vector, all the aligned ones, and another unaligned one.
  for (int64_t at = 0; at < count;) {
    at = std::clamp<int64_t>(at - (kWidth - to_boundary(out + at, kWidth)) % kWidth, 0, last);
    const bool is_aligned = to_boundary(out + at, kWidth) == 0;
    const int64_t stop = is_aligned ? std::min(last, at + (kVectorsAtOnce - 1) * kWidth) : at;
    const bool streams = streamed && is_aligned && count >= tuning::kMinStreamedLine;
    int64_t doubtful[kVectorsAtOnce];
    int64_t* next = doubtful;
    HWY_UNROLL(1)
    for (; at <= stop; at += kWidth) {
      hwy::Prefetch(one + at);
      hwy::Prefetch(other + at);
      Quickly quickly{hn::FirstN(d, 0)};
      const Floats result = formula(quickly, hn::LoadU(d, values + at));
      if (HWY_UNLIKELY(streams)) {
        hn::Stream(result, d, out + at);
      } else {
        hn::StoreU(result, d, out + at);
      }
      *next = at;
      next += hn::AllTrue(d, quickly.decided) ? 0 : 1;
    }
    Surely surely;
    for (const int64_t* again = doubtful; again < next; ++again)
      hn::StoreU(formula(surely, hn::LoadU(d, values + *again)), d, out + *again);
  }
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
