// Activations, and the other functions of one value.
#include <cmath>
#include <numbers>

#include "cpu/dispatch.h"
#include "cpu/fused/work.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fused/unary.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/functions/lines-inl.h"
#include "cpu/fused/typed-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

/// x (curve + 1) / 2, in the order of both GELUs.
HWY_INLINE Floats gated(Floats x, Floats curve) {
  return hn::Mul(x, hn::Mul(hn::Add(curve, splat(1)), splat(0.5F)));
}

struct ExactGelu {
  template <class Way>
  HWY_INLINE Floats operator()(Way& way, Floats x) const {
    return gated(x, way(DoubleErf(), hn::Mul(x, splat(1 / std::numbers::sqrt2))));
  }
};

struct GeluByTanh {
  template <class Way>
  HWY_INLINE Floats operator()(Way& way, Floats x) const {
    using namespace std::numbers;
    const Floats cubic = hn::Add(x, hn::Mul(hn::Mul(hn::Mul(x, x), x), splat(0.044715)));
    return gated(x, way(DoubleTanh(), hn::Mul(cubic, splat(sqrt2 * inv_sqrtpi))));
  }
};

struct SelfGated {
  template <class Way>
  HWY_INLINE Floats operator()(Way& way, Floats x) const {
    return hn::Mul(x, way(DoubleSigmoid(), x));
  }
};

template <class Formula>
void apply_to_vectors(const float* values, float* out, int64_t count, bool streamed) {
  map_line(Formula(), values, out, count, streamed);
}

/// Models apply these to few values: one for each row, or for each angle of a rotation.
template <Unary kFunction>
void apply_to_scalars(const float* values, float* out, int64_t count, bool /*streamed*/) {
  for (int64_t at = 0; at < count; ++at) {
    const double x = values[at];
    out[at] = static_cast<float>(kFunction == Unary::Sin   ? std::sin(x)
                                 : kFunction == Unary::Cos ? std::cos(x)
                                                           : 1 / std::sqrt(x));
  }
}

using ApplyToLine = void(const float* values, float* out, int64_t count, bool streamed);

ApplyToLine* loop_of(Unary function) {
  switch (function) {
    using enum Unary;
    case Gelu: return apply_to_vectors<ExactGelu>;
    case GeluTanh: return apply_to_vectors<GeluByTanh>;
    case Silu: return apply_to_vectors<SelfGated>;
    case Sigmoid: return apply_to_vectors<Just<DoubleSigmoid>>;
    case Tanh: return apply_to_vectors<Just<DoubleTanh>>;
    case Erf: return apply_to_vectors<Just<DoubleErf>>;
    case Rsqrt: return apply_to_scalars<Rsqrt>;
    case Sin: return apply_to_scalars<Sin>;
    case Cos: return apply_to_scalars<Cos>;
  }
  throw std::invalid_argument("tensorlaws: unknown function of one value");
}

struct Products {
  const float* left;
  const float* right;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return hn::Mul(hn::LoadU(d, left + position), hn::LoadU(d, right + position));
  }
};

void write_range(const UnaryWork& work, const TypedRange& range) {
  ApplyToLine* const apply = loop_of(work.function);
  const bool streamed = work.cells >= tuning::kStreamedCells && range.out.is_float32();
  const bool in_place = work.input.is_float32() && range.out.is_float32() && !work.factors;
  const int64_t at_once = in_place ? range.end - range.begin : tuning::kWidenedValues;
  HWY_ALIGN float buffers[3][tuning::kWidenedValues];
  for (int64_t at = range.begin; at < range.end; at += at_once) {
    const int64_t count = std::min(at_once, range.end - at);
    const OutputPointer out = range.out + (at - range.begin);
    float* const place = place_for(out, buffers[2]);
    const float* const values = floats_of(work.input + at, count, buffers[0]);
    if (work.factors) {
      apply(values, buffers[1], count, false);
      write_line(Products{buffers[1], floats_of(*work.factors + at, count, buffers[0])}, place,
                 count, streamed);
    } else {
      apply(values, place, count, streamed);
    }
    finish(place, out, count);
  }
  if (streamed) hwy::FlushStream();
}

Compiled<decltype(write_range)> compiled() { return {HWY_TARGET, write_range}; }

}  // namespace
}  // namespace tensorlaws::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::kernels::internal {

namespace {

HWY_EXPORT(compiled);

class UnaryKernel : public Kernel {
 public:
  explicit UnaryKernel(const UnaryWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  double cycles() const override {
    return static_cast<double>(work_.cells) * (work_.function >= Unary::Rsqrt ? 20 : 2);
  }

 private:
  UnaryWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const UnaryWork& work) {
  return std::make_shared<UnaryKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
