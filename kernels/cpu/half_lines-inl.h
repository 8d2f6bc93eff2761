// Reads lines of 16-bit values across, so that each line has a lane. They are transposed before
// they are widened, which takes half the shuffles.
#if defined(TENSORLAWS_HALF_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_HALF_LINES_INL_H
#undef TENSORLAWS_HALF_LINES_INL_H
#else
#define TENSORLAWS_HALF_LINES_INL_H
#endif

#include <algorithm>

#include "cpu/halves-inl.h"
#include "cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// As many lines of `T` as a vector has lanes, but at most `kMost`, which is 8 or 16.
template <class T, int kMost>
class HalfLines {
 public:
  using Halves = hn::CappedTag<std::uint16_t, kMost>;
  using Floats = hn::CappedTag<float, kMost>;
  /// One term of each line.
  using Term = hn::Vec<Halves>;

  static constexpr int64_t kLines = kLanes<Halves>;
  /// A term is one or two vectors of floats.
  static constexpr int kVectors = kLines / kLanes<Floats>;

  /// With fewer than kLines lines, the last fills the other lanes.
  HWY_INLINE HalfLines(const T* first, Loop lines) {
    for (int64_t line = 0; line < kLines; ++line) {
      lines_[line] = reinterpret_cast<const std::uint16_t*>(first) +
                     std::min(line, lines.size - 1) * lines.stride;
    }
  }

  /// Loads the terms from `k` on.
  HWY_INLINE void load(int64_t k, Term (&terms)[kTransposedHalves]) const {
#if HWY_TARGET == HWY_SCALAR
    for (int at = 0; at < kTransposedHalves; ++at) terms[at] = hn::Set(Halves(), lines_[0][k + at]);
#else
    const hn::Full128<std::uint16_t> block;
    Term lines[8];
    HWY_UNROLL(8)
    for (int line = 0; line < 8; ++line) {
      if constexpr (kLines == 8) {
        lines[line] = hn::LoadU(block, lines_[line] + k);
      } else {
        lines[line] = hn::Combine(Halves(), hn::LoadU(block, lines_[line + 8] + k),
                                  hn::LoadU(block, lines_[line] + k));
      }
    }
    transpose_eight(Halves(), lines, terms);
#endif
  }

  static HWY_INLINE hn::Vec<Floats> widened(Term term, [[maybe_unused]] int vector) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kVectors == 2) {
      const hn::Half<Halves> half;
      return widen<T>(Floats(),
                      vector == 0 ? hn::LowerHalf(half, term) : hn::UpperHalf(half, term));
    } else
#endif
    {
      return widen<T>(Floats(), term);
    }
  }

 private:
  const std::uint16_t* lines_[kLines];
};

/// Lines whose terms are to be added up, in order. Each is `runs.size` contiguous runs of `terms`.
struct SummedLines {
  InputPointer values;
  Loop lines;
  /// At least kTransposedHalves.
  int64_t terms;
  Loop runs{};
  /// If set, term k of a run is first multiplied by `factors[k]`.
  const float* factors = nullptr;
};

template <class T, bool kScaled>
float sum_one_line(const SummedLines& work) {
  float sum = 0;
  for (int64_t run = 0; run < work.runs.size; ++run) {
    const T* values = work.values.as<T>() + run * work.runs.stride;
    for (int64_t k = 0; k < work.terms; ++k) {
      sum += kScaled ? work.factors[k] * load_one(values + k) : load_one(values + k);
    }
  }
  return sum;
}

template <class T, bool kScaled>
void sum_half_lines(const SummedLines work, float* out) {
  if (work.lines.size == 1) {
    *out = sum_one_line<T, kScaled>(work);
    return;
  }
  using Reader = HalfLines<T, 16>;
  using D = typename Reader::Floats;
  const D d;
  for (int64_t line = 0; line < work.lines.size; line += Reader::kLines) {
    const int64_t count = std::min(Reader::kLines, work.lines.size - line);
    const Reader reader(work.values.as<T>() + line * work.lines.stride, {count, work.lines.stride});
    hn::Vec<D> sums[Reader::kVectors];
    for (auto& sum : sums) sum = hn::Zero(d);
    const auto add = [&](typename Reader::Term term, int64_t k) HWY_ATTR {
      HWY_UNROLL(2)
      for (int v = 0; v < Reader::kVectors; ++v) {
        const auto value = Reader::widened(term, v);
        sums[v] = hn::Add(sums[v], kScaled ? hn::Mul(hn::Set(d, work.factors[k]), value) : value);
      }
    };
    for (int64_t run = 0; run < work.runs.size; ++run) {
      int64_t k = 0;
      for (; k + kTransposedHalves <= work.terms; k += kTransposedHalves) {
        typename Reader::Term terms[kTransposedHalves];
        reader.load(run * work.runs.stride + k, terms);
        HWY_UNROLL(8)
        for (int at = 0; at < kTransposedHalves; ++at) add(terms[at], k + at);
      }
      if (k == work.terms) continue;
      // The last load overlaps the one before, so skip the terms that are already in the sums.
      const int64_t last = work.terms - kTransposedHalves;
      typename Reader::Term terms[kTransposedHalves];
      reader.load(run * work.runs.stride + last, terms);
      HWY_UNROLL(1)
      for (; k < work.terms; ++k) add(terms[k - last], k);
    }
    HWY_ALIGN float lanes[Reader::kLines];
    for (int v = 0; v < Reader::kVectors; ++v) hn::Store(sums[v], d, lanes + v * kLanes<D>);
    store_line(Values{lanes}, out + line, 0, count);
  }
}

/// Sets `out[i]` to the sum of line i.
template <bool kScaled>
void sum_half_lines(const SummedLines& work, float* out) {
  if (work.values.type == Type::Float16) return sum_half_lines<Float16, kScaled>(work, out);
  sum_half_lines<BFloat16, kScaled>(work, out);
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
