#include "cpu/elementwise.h"

#include <cmath>
#include <cstddef>

#include "cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum Elementwise;

/// The specification takes exp and log from the C library's double functions, so no vector
/// approximation can stand in.
template <class D>
HWY_INLINE hn::Vec<D> each_lane(D d, hn::Vec<D> v, double (*function)(double)) {
  HWY_ALIGN float lanes[hn::MaxLanes(D())];
  hn::Store(v, d, lanes);
  for (float& lane : lanes) lane = static_cast<float>(function(lane));
  return hn::Load(d, lanes);
}

/// Comparisons and selects stand where Max would be shorter: its NaNs and zeros differ by target.
template <Elementwise kOperation, class D>
HWY_INLINE hn::Vec<D> apply(D d, const Scalars& scalars, hn::Vec<D> left, hn::Vec<D> right) {
  const auto zero = hn::Zero(d);
  const auto one = hn::Set(d, 1.0F);
  if constexpr (kOperation == Add) return hn::Add(left, right);
  if constexpr (kOperation == Sub) return hn::Sub(left, right);
  if constexpr (kOperation == Mul) return hn::Mul(left, right);
  if constexpr (kOperation == Divide) return hn::Div(left, right);
  if constexpr (kOperation == KeepLeft) return left;
  if constexpr (kOperation == NegateLeft) return hn::Neg(left);
  if constexpr (kOperation == ReluLeft) return hn::IfThenZeroElse(hn::Lt(left, zero), left);
  if constexpr (kOperation == ReluBackward) return hn::IfThenZeroElse(hn::Le(left, zero), right);
  if constexpr (kOperation == ExpLeft) return each_lane(d, left, std::exp);
  if constexpr (kOperation == LogLeft) return each_lane(d, left, std::log);
  if constexpr (kOperation == Matches) {
    const hn::RebindToUnsigned<D> bits;
    const auto same = hn::Eq(hn::BitCast(bits, left), hn::BitCast(bits, right));
    return hn::IfThenElseZero(hn::RebindMask(d, same), one);
  }
  if constexpr (kOperation == PickNegated) {
    return hn::IfThenElseZero(hn::Eq(right, one), hn::Neg(left));
  }
  if constexpr (kOperation == MseGrad) {
    return hn::Mul(hn::Mul(hn::Set(d, scalars.scale), right), left);
  }
  if constexpr (kOperation == OneHotGrad) {
    const auto share = hn::Div(left, hn::Set(d, scalars.count));
    return hn::IfThenElseZero(hn::Eq(right, one), hn::Neg(share));
  }
  if constexpr (kOperation == SoftmaxGrad) {
    const auto target = hn::Neg(hn::Div(left, hn::Set(d, scalars.count)));
    const auto sum = scalars.single ? target : hn::Add(target, zero);
    return hn::Neg(hn::Mul(each_lane(d, right, std::exp), sum));
  }
  if constexpr (kOperation == Descend) {
    return hn::Sub(left, hn::Mul(hn::Set(d, scalars.lr), right));
  }
}

/// Writes whole vectors from `at` on, and returns where it stopped. A `Moves` input advances with
/// the output; any other is one word.
template <Elementwise kOperation, bool kLeftMoves, bool kRightMoves, class D>
HWY_INLINE int64_t write_vectors(D d, Scalars scalars, const float* HWY_RESTRICT left,
                                 const float* HWY_RESTRICT right, float* HWY_RESTRICT out,
                                 int64_t at, int64_t cells) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (; at + lanes <= cells; at += lanes) {
    const auto x = kLeftMoves ? hn::LoadU(d, left + at) : hn::Set(d, *left);
    const auto y = kRightMoves ? hn::LoadU(d, right + at) : hn::Set(d, *right);
    hn::StoreU(apply<kOperation>(d, scalars, x, y), d, out + at);
  }
  return at;
}

template <Elementwise kOperation, bool kLeftMoves, bool kRightMoves>
void write_line(const Scalars& scalars, const float* left, const float* right, float* out,
                int64_t cells) {
  // The tail runs in narrower vectors. Masked loads and stores touch their neighbours on some
  // targets.
  int64_t at = write_vectors<kOperation, kLeftMoves, kRightMoves>(hn::ScalableTag<float>(), scalars,
                                                                  left, right, out, 0, cells);
  at = write_vectors<kOperation, kLeftMoves, kRightMoves>(hn::CappedTag<float, 4>(), scalars, left,
                                                          right, out, at, cells);
  write_vectors<kOperation, kLeftMoves, kRightMoves>(hn::CappedTag<float, 1>(), scalars, left,
                                                     right, out, at, cells);
}

using Line = void(const Scalars&, const float*, const float*, float*, int64_t);

template <Elementwise kOperation>
Line* line_for(const BroadcastAxis& axis) {
  // Neither input moves only if the output is one cell, which any of the three can write.
  if (axis.left_step == 0) return write_line<kOperation, false, true>;
  if (axis.right_step == 0) return write_line<kOperation, true, false>;
  return write_line<kOperation, true, true>;
}

Line* line_for(Elementwise operation, const BroadcastAxis& axis) {
  switch (operation) {
    case Add: return line_for<Add>(axis);
    case Sub: return line_for<Sub>(axis);
    case Mul: return line_for<Mul>(axis);
    case Divide: return line_for<Divide>(axis);
    case KeepLeft: return line_for<KeepLeft>(axis);
    case NegateLeft: return line_for<NegateLeft>(axis);
    case ReluLeft: return line_for<ReluLeft>(axis);
    case ReluBackward: return line_for<ReluBackward>(axis);
    case ExpLeft: return line_for<ExpLeft>(axis);
    case LogLeft: return line_for<LogLeft>(axis);
    case Matches: return line_for<Matches>(axis);
    case PickNegated: return line_for<PickNegated>(axis);
    case MseGrad: return line_for<MseGrad>(axis);
    case OneHotGrad: return line_for<OneHotGrad>(axis);
    case SoftmaxGrad: return line_for<SoftmaxGrad>(axis);
    case Descend: return line_for<Descend>(axis);
  }
  throw std::invalid_argument("tensorlaws: unknown elementwise operation");
}

void write_range(const ElementwiseWork& work, const Range& range) {
  const BroadcastAxis& inner = work.axes[0];
  const BroadcastAxis& second = work.axes[1];
  const BroadcastAxis& third = work.axes[2];
  const BroadcastAxis& fourth = work.axes[3];
  Line* const line = line_for(work.operation, inner);
  for_each_block(range, second.extent * inner.extent, [&](int64_t plane, const Range& lines) {
    const int64_t i3 = plane % third.extent;
    const int64_t i4 = plane / third.extent;
    const float* left = work.left + i3 * third.left_step + i4 * fourth.left_step;
    const float* right = work.right + i3 * third.right_step + i4 * fourth.right_step;
    for_each_block(lines, inner.extent, [&](int64_t i2, const Range& part) {
      line(work.scalars, left + i2 * second.left_step + part.begin * inner.left_step,
           right + i2 * second.right_step + part.begin * inner.right_step, part.out,
           part.end - part.begin);
    });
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

class ElementwiseKernel : public Kernel {
 public:
  explicit ElementwiseKernel(const ElementwiseWork& work) : work_(work) {}

  void write(Isa isa, const Range& range) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  Cost cost() const override {
    using enum Elementwise;
    const bool calls_libm =
        work_.operation == ExpLeft || work_.operation == LogLeft || work_.operation == SoftmaxGrad;
    double cycles = calls_libm ? 15 : 0.5;
    for (const BroadcastAxis& axis : work_.axes) cycles *= static_cast<double>(axis.extent);
    constexpr int64_t kCacheLine = 16;
    return {cycles, kCacheLine};
  }

 private:
  ElementwiseWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work) {
  return std::make_shared<ElementwiseKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
