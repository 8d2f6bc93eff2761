// Applies a formula to a line of any length.
//
// A formula is called with a way to evaluate functions, and a vector. The line is first written
// the quick way, without a branch. The few lanes that this left in doubt are then collected into
// vectors of their own, and written again.
#if defined(TENSORLAWS_FUNCTIONS_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUNCTIONS_LINES_INL_H
#undef TENSORLAWS_FUNCTIONS_LINES_INL_H
#else
#define TENSORLAWS_FUNCTIONS_LINES_INL_H
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "cpu/functions/erf-inl.h"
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

/// Which lanes of some consecutive vectors the quick way decided.
class Decisions {
 public:
  static constexpr int64_t kMostVectors = 256;

  HWY_INLINE void add(hn::Mask<Widest> decided) {
    hn::StoreMaskBits(Widest(), decided, &bits_[bytes_]);
    bytes_ += kBytesPerVector;
  }

  /// Calls `visit` with the position of each other lane.
  template <class Visit>
  HWY_INLINE void for_each_doubt(const Visit& visit) {
    static_assert(std::endian::native == std::endian::little);
    // A vector of fewer than eight lanes still takes a byte.
    constexpr int kInByte = std::min<int>(kLanes<Widest>, 8);
    constexpr std::uint64_t kAll = 0x0101010101010101U * ((1U << kInByte) - 1);
    std::memcpy(&bits_[bytes_], &kAll, sizeof(kAll));
    for (int64_t byte = 0; byte < bytes_; byte += sizeof(kAll)) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bits_[byte], sizeof(word));
      for (std::uint64_t doubts = word ^ kAll; doubts != 0; doubts &= doubts - 1) {
        const int bit = std::countr_zero(doubts);
        visit((byte + bit / 8) * kInByte + bit % 8);
      }
    }
  }

 private:
  static constexpr int64_t kBytesPerVector = (kLanes<Widest> + 7) / 8;

  std::uint8_t bits_[kMostVectors * kBytesPerVector + sizeof(std::uint64_t)];
  int64_t bytes_ = 0;
};

/// Writes from one to a vector of cells the sure way.
template <class Formula>
HWY_NOINLINE void settle(const Formula formula, const int64_t* positions, int64_t count,
                         const float* values, float* out) {
  const Widest d;
  HWY_ALIGN float lanes[kLanes<Widest>];
  hn::Store(splat(values[positions[0]]), d, lanes);
  for (int64_t lane = 1; lane < count; ++lane) lanes[lane] = values[positions[lane]];
  Surely surely;
  hn::Store(formula(surely, hn::Load(d, lanes)), d, lanes);
  for (int64_t lane = 0; lane < count; ++lane) out[positions[lane]] = lanes[lane];
}

/// `out` must not overlap `values`. If it is `streamed`, hwy::FlushStream must follow.
template <class Formula>
HWY_NOINLINE void map_line(const Formula formula, const float* values, float* out, int64_t count,
                           bool streamed = false, Ahead ahead = {}) {
  constexpr int64_t kWidth = kLanes<Widest>;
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
  int64_t doubtful[kWidth];
  int64_t doubts = 0;
  // At most three runs: an unaligned vector, all the aligned ones, and another unaligned one.
  for (int64_t at = 0; at < count;) {
    at = std::clamp<int64_t>(at - (kWidth - to_boundary(out + at, kWidth)) % kWidth, 0, last);
    const bool is_aligned = to_boundary(out + at, kWidth) == 0;
    const int64_t stop =
        is_aligned ? std::min(last, at + (Decisions::kMostVectors - 1) * kWidth) : at;
    const bool streams = streamed && is_aligned && count >= tuning::kMinStreamedLine;
    const int64_t first = at;
    Decisions decisions;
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
      decisions.add(quickly.decided);
    }
    decisions.for_each_doubt([&](int64_t position) {
      doubtful[doubts++] = first + position;
      if (doubts == kWidth) settle(formula, doubtful, std::exchange(doubts, 0), values, out);
    });
  }
  if (doubts > 0) settle(formula, doubtful, doubts, values, out);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
