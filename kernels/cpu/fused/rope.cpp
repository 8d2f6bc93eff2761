// Rotary position embeddings.
#include "cpu/dispatch.h"
#include "cpu/fused/work.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/rope.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/fused/typed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// One half of a row. Its partners are in the other half.
template <bool kIsFirstHalf>
struct Turned {
  const float* own;
  const float* partners;
  const float* cos;
  const float* sin;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    const auto along = hn::Mul(hn::LoadU(d, own + position), hn::LoadU(d, cos + position));
    const auto across = hn::Mul(hn::LoadU(d, partners + position), hn::LoadU(d, sin + position));
    return kIsFirstHalf ? hn::Sub(along, across) : hn::Add(along, across);
  }
};

void write_range(const RopeWork& work, const TypedRange& range) {
  using tuning::kWidenedValues;
  HWY_ALIGN float buffers[5][kWidenedValues];
  int64_t position = range.begin / (2 * work.half) % work.length;
  for_each_block(range, work.half, [&](int64_t number, const TypedRange& half) HWY_ATTR {
    for (int64_t at = half.begin; at < half.end; at += kWidenedValues) {
      const int64_t count = std::min(kWidenedValues, half.end - at);
      const auto part = [&](InputPointer halves, int64_t which, float* buffer) HWY_ATTR {
        return floats_of(halves + (which * work.half + at), count, buffer);
      };
      const float* const own = part(work.input, number, buffers[0]);
      const float* const partners = part(work.input, number ^ 1, buffers[1]);
      const float* const cos = part(work.cos, position, buffers[2]);
      const float* const sin = part(work.sin, position, buffers[3]);
      const OutputPointer out = half.out + (at - half.begin);
      float* const place = place_for(out, buffers[4]);
      if (number % 2 == 0) {
        store_line(Turned<true>{own, partners, cos, sin}, place, 0, count);
      } else {
        store_line(Turned<false>{own, partners, cos, sin}, place, 0, count);
      }
      finish(place, out, count);
    }
    if (number % 2 == 1 && ++position == work.length) position = 0;
  });
}

Compiled<decltype(write_range)> compiled() { return {HWY_TARGET, write_range}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

namespace {

HWY_EXPORT(compiled);

class RopeKernel : public Kernel {
 public:
  explicit RopeKernel(const RopeWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  double cycles() const override { return static_cast<double>(work_.rows * (work_.half + 20)); }

 private:
  RopeWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const RopeWork& work) {
  return std::make_shared<RopeKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
