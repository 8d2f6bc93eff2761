#include "cuda/cells.h"
#include "cuda/exp_log.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

__device__ float kept_if(bool keeps, float value) { return keeps ? value : 0.0F; }

/// Compares bits: given a float comparison, a compiler may turn relu into a maximum, which changes
/// a NaN.
__device__ bool is_below_zero(float value) {
  return __float_as_uint(value) > 0x80000000U && __float_as_uint(value) <= 0xFF800000U;
}

__device__ float apply(Elementwise operation, const Scalars& scalars, float left, float right) {
  switch (operation) {
    case Elementwise::Add: return __fadd_rn(left, right);
    case Elementwise::Sub: return __fsub_rn(left, right);
    case Elementwise::Mul: return __fmul_rn(left, right);
    case Elementwise::Divide: return __fdiv_rn(left, right);
    case Elementwise::KeepLeft: break;
    case Elementwise::NegateLeft: return -left;
    case Elementwise::ReluLeft: return kept_if(!is_below_zero(left), left);
    case Elementwise::ReluBackward: return kept_if(!(left <= 0), right);
    case Elementwise::ExpLeft: return specified_exp(left);
    case Elementwise::LogLeft: return specified_log(left);
    case Elementwise::Matches: return kept_if(__float_as_uint(left) == __float_as_uint(right), 1);
    case Elementwise::PickNegated: return kept_if(right == 1, -left);
    case Elementwise::MseGrad: return __fmul_rn(__fmul_rn(scalars.scale, right), left);
    case Elementwise::OneHotGrad: return kept_if(right == 1, -__fdiv_rn(left, scalars.count));
    case Elementwise::SoftmaxGrad: {
      const float target = -__fdiv_rn(left, scalars.count);
      return -__fmul_rn(specified_exp(right), scalars.single ? target : __fadd_rn(target, 0));
    }
    case Elementwise::Descend: return __fsub_rn(left, __fmul_rn(scalars.lr, right));
  }
  return left;
}

/// `Operation` is a constant for float32. All mixes with a 16-bit type share one kernel, in which
/// it is a variable.
template <class Operation>
struct AppliedCells {
  static constexpr bool kIsReduction = false;

  Operation operation;
  Scalars scalars;
  InputPointer left;
  InputPointer right;
  LoopNest<2> loops;

  bool allows_fours() const {
    const auto fits = [this](std::size_t input, InputPointer values) {
      return loops.reads_in_fours(input) &&
             (loops.inner_stride(input) == 0 || is_aligned_for_fours(values));
    };
    return fits(0, left) && fits(1, right);
  }

  template <int kWidth, bool kHalves>
  __device__ Floats<kWidth> at(int64_t cell) const {
    const LoopNest<2>::Offsets from = loops.at(cell);
    const Floats<kWidth> lefts = load<kWidth, kHalves>(left, from[0], loops.inner_stride(0));
    const Floats<kWidth> rights = load<kWidth, kHalves>(right, from[1], loops.inner_stride(1));
    Floats<kWidth> values;
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      values.at[lane] = apply(operation, scalars, lefts.at[lane], rights.at[lane]);
    }
    return values;
  }
};

/// Finds the instantiation for `work.operation`, trying each from `kOperation` on.
template <Elementwise kOperation>
void write_from(const Queue& queue, const ElementwiseWork& work, const LoopNest<2>& loops,
                const TypedRange& range) {
  if (work.operation == kOperation) {
    using Cells = AppliedCells<std::integral_constant<Elementwise, kOperation>>;
    write_cells_with<false>(queue, Cells{{}, work.scalars, work.left, work.right, loops}, range);
  } else if constexpr (kOperation != Elementwise::Descend) {
    constexpr auto kNext = static_cast<Elementwise>(static_cast<int>(kOperation) + 1);
    write_from<kNext>(queue, work, loops, range);
  }
}

}  // namespace

void write(const Queue& queue, const ElementwiseWork& work, const WriteRanges& write_ranges) {
  if (work.operation < Elementwise::Add || work.operation > Elementwise::Descend) {
    throw std::invalid_argument("tensorlaws: unknown elementwise operation");
  }
  const LoopNest<2> loops = loops_of(work.axes);
  write_ranges([&](const TypedRange& range) {
    if (work.left.is_float32() && work.right.is_float32() && range.out.is_float32()) {
      return write_from<Elementwise::Add>(queue, work, loops, range);
    }
    const AppliedCells<Elementwise> cells{work.operation, work.scalars, work.left, work.right,
                                          loops};
    write_cells_with<true>(queue, cells, range);
  });
}

}  // namespace tensorlaws::kernels::internal::gpu
