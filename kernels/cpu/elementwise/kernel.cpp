#include "cpu/kernel.h"

#include <cmath>

#include "cpu/dispatch.h"
#include "cpu/elementwise/write.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/elementwise/kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cpu/elementwise/fused-inl.h"
#include "cpu/functions/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::kernels::internal::HWY_NAMESPACE {
namespace {

using enum Elementwise;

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
                 const Rectangle& rectangle, bool streamed) {
  // Local copies, so that the compiler knows that the stores cannot alias them.
  const Rectangle cells = rectangle;
  const BroadcastAxis down = work.axes[1];
  const Scalars scalars = work.scalars;
  for (int64_t row = 0; row < cells.rows; ++row) {
    float* const out = cells.out + row * cells.row_stride;
    if constexpr (kLeftMoves && (kOperation == ExpLeft || kOperation == LogLeft)) {
      map_line(Just<std::conditional_t<kOperation == ExpLeft, DoubleExp, DoubleLog>>(),
               left + row * down.left_stride, out, cells.columns, streamed);
    } else {
      const Applied<kOperation, kLeftMoves, kRightMoves> source{
          scalars, left + row * down.left_stride, right + row * down.right_stride};
      write_line(source, out, cells.columns, streamed);
    }
  }
}

using WriteLines = void(const ElementwiseWork&, const float*, const float*, const Rectangle&, bool);

template <Elementwise kOperation>
WriteLines* lines_for(const BroadcastAxis& axis) {
  if constexpr (!reads_right(kOperation)) {
    if (axis.left_stride == 0) return write_lines<kOperation, false, false>;
    return write_lines<kOperation, true, false>;
  } else {
    // Both strides are 0 only if the output is one cell, which any of the three can write.
    if (axis.left_stride == 0) return write_lines<kOperation, false, true>;
    if (axis.right_stride == 0) return write_lines<kOperation, true, false>;
    return write_lines<kOperation, true, true>;
  }
}

struct Loops {
  WriteLines* lines;
  /// Null unless all three types are one 16-bit type, and the operation has such a loop.
  WriteFused* fused;
};

template <Elementwise kOperation>
Loops loops_for(const ElementwiseWork& work, Type output) {
  const Scalars& scalars = work.scalars;
  const bool fuses = output != Type::Float32 && work.left.type == output &&
                     work.right.type == output && !std::isnan(scalars.scale) &&
                     !std::isnan(scalars.count) && !std::isnan(scalars.lr);
  return {lines_for<kOperation>(work.axes[0]), fuses ? fused_for<kOperation>(output) : nullptr};
}

Loops loops_for(const ElementwiseWork& work, Type output) {
  switch (work.operation) {
    case Add: return loops_for<Add>(work, output);
    case Sub: return loops_for<Sub>(work, output);
    case Mul: return loops_for<Mul>(work, output);
    case Divide: return loops_for<Divide>(work, output);
    case KeepLeft: return loops_for<KeepLeft>(work, output);
    case NegateLeft: return loops_for<NegateLeft>(work, output);
    case ReluLeft: return loops_for<ReluLeft>(work, output);
    case ReluBackward: return loops_for<ReluBackward>(work, output);
    case ExpLeft: return loops_for<ExpLeft>(work, output);
    case LogLeft: return loops_for<LogLeft>(work, output);
    case Matches: return loops_for<Matches>(work, output);
    case PickNegated: return loops_for<PickNegated>(work, output);
    case MseGrad: return loops_for<MseGrad>(work, output);
    case OneHotGrad: return loops_for<OneHotGrad>(work, output);
    case SoftmaxGrad: return loops_for<SoftmaxGrad>(work, output);
    case Descend: return loops_for<Descend>(work, output);
  }
  throw std::invalid_argument("tensorlaws: unknown elementwise operation");
}

/// The inputs of a rectangle's first cell.
struct Inputs {
  InputPointer left;
  InputPointer right;

  /// Those of the cell that is `down` rows and `across` columns further on.
  Inputs from(const ElementwiseWork& work, int64_t down, int64_t across) const {
    return {left + (down * work.axes[1].left_stride + across * work.axes[0].left_stride),
            right + (down * work.axes[1].right_stride + across * work.axes[0].right_stride)};
  }
};

/// For any mix of types. Writes in parts that stay in L1 while they are widened, computed and
/// rounded.
void write_widened(const ElementwiseWork& work, WriteLines* lines, const Inputs& inputs,
                   const TypedRectangle& cells, bool streamed) {
  HWY_ALIGN float buffers[3][tuning::kWidenedValues];
  for_each_part(cells, tuning::kWidenedValues, [&](const TypedRectangle& part) {
    const auto floats = [&](InputPointer input, int64_t BroadcastAxis::* stride, float* buffer) {
      if (input.is_float32()) return input.as<float>();
      // What a part reads of an input is contiguous, and no more values than it has cells.
      const int64_t last =
          (part.rows - 1) * (work.axes[1].*stride) + (part.columns - 1) * (work.axes[0].*stride);
      convert({.from = input, .to = {buffer}, .columns = last + 1});
      return static_cast<const float*>(buffer);
    };
    const Inputs own = inputs.from(work, part.row - cells.row, part.column - cells.column);
    const float* left = floats(own.left, &BroadcastAxis::left_stride, buffers[0]);
    const float* right = reads_right(work.operation)
                             ? floats(own.right, &BroadcastAxis::right_stride, buffers[1])
                             : left;
    if (part.out.is_float32()) return lines(work, left, right, as<float>(part), streamed);
    const Rectangle results = dense_at(buffers[2], part);
    lines(work, left, right, results, false);
    convert(rounding(results, part, streamed));
  });
}

void write_halves(const ElementwiseWork& work, const Loops& loops, const Inputs& inputs,
                  const TypedRectangle& cells, bool streamed) {
  // In parts, so that one NaN does not have everything written twice.
  for_each_part(cells, tuning::kFusedCells, [&](const TypedRectangle& part) {
    const Inputs own = inputs.from(work, part.row - cells.row, part.column - cells.column);
    if (loops.fused != nullptr && part.columns >= kLanes<WidestHalves> &&
        loops.fused(work, own.left.as<std::uint16_t>(), own.right.as<std::uint16_t>(),
                    as<std::uint16_t>(part), streamed)) {
      return;
    }
    write_widened(work, loops.lines, own, part, streamed);
  });
}

void write_range(const ElementwiseWork& work, const TypedRange& range) {
  const BroadcastAxis& inner = work.axes[0];
  const BroadcastAxis& second = work.axes[1];
  const BroadcastAxis& third = work.axes[2];
  const BroadcastAxis& fourth = work.axes[3];
  const Loops loops = loops_for(work, range.out.type);
  const bool streamed = work.cells() >= tuning::kStreamedCells;
  const bool has_halves =
      !(work.left.is_float32() && work.right.is_float32() && range.out.is_float32());
  for_each_block(range, second.size * inner.size, [&](int64_t plane, const TypedRange& part) {
    const int64_t i3 = plane % third.size;
    const int64_t i4 = plane / third.size;
    const int64_t left_plane = i3 * third.left_stride + i4 * fourth.left_stride;
    const int64_t right_plane = i3 * third.right_stride + i4 * fourth.right_stride;
    for_each_rectangle(part, inner.size, {}, [&](const TypedRectangle& cells) {
      const int64_t left =
          left_plane + cells.row * second.left_stride + cells.column * inner.left_stride;
      const int64_t right =
          right_plane + cells.row * second.right_stride + cells.column * inner.right_stride;
      if (has_halves) {
        return write_halves(work, loops, {work.left + left, work.right + right}, cells, streamed);
      }
      loops.lines(work, work.left.as<float>() + left, work.right.as<float>() + right,
                  as<float>(cells), streamed);
    });
  });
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

class ElementwiseKernel : public Kernel {
 public:
  explicit ElementwiseKernel(const ElementwiseWork& work) : work_(work) {}

  void write(Isa isa, const TypedRange& range, Band /*band*/) const override {
    write_elementwise(isa, work_, range);
  }

  double cycles() const override {
    const bool in_doubles = works_in_doubles(work_.operation);
    const double lines =
        static_cast<double>(work_.cells()) / static_cast<double>(work_.axes[0].size);
    return static_cast<double>(work_.cells()) * (in_doubles ? 2 : 0.3) + lines * 4;
  }

  Work work() const override { return work_; }

 private:
  ElementwiseWork work_;
};

}  // namespace

void write_elementwise(Isa isa, const ElementwiseWork& work, const TypedRange& range) {
  loop_for(isa, HWY_DISPATCH_TABLE(compiled))(work, range);
}

std::shared_ptr<const Kernel> make_kernel(const ElementwiseWork& work) {
  return std::make_shared<ElementwiseKernel>(work);
}

}  // namespace tensorlaws::kernels::internal
#endif
