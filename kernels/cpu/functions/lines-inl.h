// Applies a function of the widest vectors to a line of any length.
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

template <class Function>
struct Mapped {
  Function function;
  const float* values;

  HWY_INLINE Floats at(Widest d, int64_t position) const {
    return function(hn::LoadU(d, values + position));
  }
};

/// `out` must not overlap `values`. If it is `streamed`, hwy::FlushStream must follow.
template <class Function>
HWY_NOINLINE void map_line(const Function function, const float* values, float* out, int64_t count,
                           bool streamed = false) {
  constexpr int64_t kWidth = kLanes<Widest>;
  HWY_ALIGN float padded[2][kWidth];
  const bool is_short = count < kWidth;
  if (is_short) {
    hn::Store(splat(values[0]), Widest(), padded[0]);
    std::copy_n(values, count, padded[0]);
  }
  const Mapped<Function> source{function, is_short ? padded[0] : values};
  write_vectors(Widest(), source, is_short ? padded[1] : out, std::max(count, kWidth), streamed);
  if (is_short) std::copy_n(padded[1], count, out);
}

/// A plain function, as an argument of `map_line` that can be inlined.
template <Floats (*kFunction)(Floats)>
struct Inlined {
  HWY_INLINE Floats operator()(Floats x) const { return kFunction(x); }
};

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
