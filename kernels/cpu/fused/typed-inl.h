// Lets a loop on floats read and write lines of any type.
#if defined(TENSORLAWS_FUSED_TYPED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORLAWS_FUSED_TYPED_INL_H
#undef TENSORLAWS_FUSED_TYPED_INL_H
#else
#define TENSORLAWS_FUSED_TYPED_INL_H
#endif

#include "cpu/halves-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {

/// The values as floats: where they are, or else widened into `buffer`.
HWY_INLINE const float* floats_of(InputPointer values, int64_t count, float* buffer) {
  if (values.is_float32()) return values.as<float>();
  convert(widening(values, buffer, count));
  return buffer;
}

/// Where to compute cells for `out`: there, or else in `buffer`. `finish` must follow.
HWY_INLINE float* place_for(OutputPointer out, float* buffer) {
  return out.is_float32() ? out.as<float>() : buffer;
}

HWY_INLINE void finish(const float* place, OutputPointer out, int64_t count) {
  if (!out.is_float32()) convert({.from = {place}, .to = out, .columns = count});
}

}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
