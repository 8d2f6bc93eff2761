#include "cpu/kernel.h"

#include "cpu/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/elementwise/exp_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

using enum Elementwise;

/// Uses compare and select instead of Max, whose handling of NaNs and zeros differs by target.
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
  if constexpr (kOperation == ExpLeft) return rounded<DoubleExp>(d, left);
  if constexpr (kOperation == LogLeft) return rounded<DoubleLog>(d, left);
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
    return hn::Neg(hn::Mul(rounded<DoubleExp>(d, right), sum));
  }
  if constexpr (kOperation == Descend) {
    return hn::Sub(left, hn::Mul(hn::Set(d, scalars.lr), right));
  }
}

/// Computes one line for `write_line`. An input that `Moves` has stride 1; any other is broadcast.
template <Elementwise kOperation, bool kLeftMoves, bool kRightMoves>
struct Applied {
  Scalars scalars;
  const float* left;
  const float* right;
  float left_value = *left;
  float right_value = *right;

  template <class D>
  HWY_INLINE hn::Vec<D> at(D d, int64_t position) const {
    return apply<kOperation>(
        d, scalars, kLeftMoves ? hn::LoadU(d, left + position) : hn::Set(d, left_value),
        kRightMoves ? hn::LoadU(d, right + position) : hn::Set(d, right_value));
  }
};

/// `left` and `right` point at the inputs of the rectangle's first cell.
template <Elementwise kOperation, bool kLeftMoves, bool kRightMoves>
void write_lines(const ElementwiseWork& work, const float* left, const float* right,
                 const Rectangle& rectangle) {
  // Local copies, so that the compiler knows that the stores cannot alias them.
  const Rectangle cells = rectangle;
  const BroadcastAxis down = work.axes[1];
  const Scalars scalars = work.scalars;
  const bool streamed = work.cells() >= tuning::kStreamedCells;
  for (int64_t row = 0; row < cells.rows; ++row) {
    const Applied<kOperation, kLeftMoves, kRightMoves> source{
        scalars, left + row * down.left_stride, right + row * down.right_stride};
    write_line(source, cells.out + row * cells.row_stride, cells.columns, streamed);
  }
}

using WriteLines = void(const ElementwiseWork&, const float*, const float*, const Rectangle&);

template <Elementwise kOperation>
WriteLines* lines_for(const BroadcastAxis& axis) {
  // Both strides are 0 only if the output is one cell, which any of the three can write.
  if (axis.left_stride == 0) return write_lines<kOperation, false, true>;
  if (axis.right_stride == 0) return write_lines<kOperation, true, false>;
  return write_lines<kOperation, true, true>;
}

WriteLines* lines_for(Elementwise operation, const BroadcastAxis& axis) {
  switch (operation) {
    case Add: return lines_for<Add>(axis);
    case Sub: return lines_for<Sub>(axis);
    case Mul: return lines_for<Mul>(axis);
    case Divide: return lines_for<Divide>(axis);
    case KeepLeft: return lines_for<KeepLeft>(axis);
    case NegateLeft: return lines_for<NegateLeft>(axis);
    case ReluLeft: return lines_for<ReluLeft>(axis);
    case ReluBackward: return lines_for<ReluBackward>(axis);
    case ExpLeft: return lines_for<ExpLeft>(axis);
    case LogLeft: return lines_for<LogLeft>(axis);
    case Matches: return lines_for<Matches>(axis);
    case PickNegated: return lines_for<PickNegated>(axis);
    case MseGrad: return lines_for<MseGrad>(axis);
    case OneHotGrad: return lines_for<OneHotGrad>(axis);
    case SoftmaxGrad: return lines_for<SoftmaxGrad>(axis);
    case Descend: return lines_for<Descend>(axis);
  }
  throw std::invalid_argument("tensorlaws: unknown elementwise operation");
}

void write_range(const ElementwiseWork& work, const Range& range) {
  const BroadcastAxis& inner = work.axes[0];
  const BroadcastAxis& second = work.axes[1];
  const BroadcastAxis& third = work.axes[2];
  const BroadcastAxis& fourth = work.axes[3];
  WriteLines* const lines = lines_for(work.operation, inner);
  for_each_block(range, second.size * inner.size, [&](int64_t plane, const Range& part) {
    const int64_t i3 = plane % third.size;
    const int64_t i4 = plane / third.size;
    const float* left = work.left + i3 * third.left_stride + i4 * fourth.left_stride;
    const float* right = work.right + i3 * third.right_stride + i4 * fourth.right_stride;
    for_each_rectangle(part, inner.size, {}, [&](const Rectangle& cells) {
      lines(work, left + cells.row * second.left_stride + cells.column * inner.left_stride,
            right + cells.row * second.right_stride + cells.column * inner.right_stride, cells);
    });
  });
  if (work.cells() >= tuning::kStreamedCells) hwy::FlushStream();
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

  void write(Isa isa, const Range& range, Band /*band*/) const override {
    loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work_, range);
  }

  double cycles() const override {
    using enum Elementwise;
    const bool in_doubles =
        work_.operation == ExpLeft || work_.operation == LogLeft || work_.operation == SoftmaxGrad;
    const double lines =
        static_cast<double>(work_.cells()) / static_cast<double>(work_.axes[0].size);
    return static_cast<double>(work_.cells()) * (in_doubles ? 5 : 0.3) + lines * 4;
  }

  Work work() const override { return work_; }

 private:
  ElementwiseWork work_;
};

}  // namespace

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work) {
  return std::make_shared<ElementwiseKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
