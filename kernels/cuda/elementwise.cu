#include "cuda/cells.h"
#include "cuda/exp_log.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

__device__ float kept_if(bool keeps, float word) { return keeps ? word : 0.0F; }

/// On the bits. After a comparison of floats, a compiler may turn relu into a maximum, which
/// changes a NaN.
__device__ bool is_below_zero(float word) {
  return __float_as_uint(word) > 0x80000000U && __float_as_uint(word) <= 0xFF800000U;
}

template <Elementwise kOperation>
__device__ float apply(const Scalars& scalars, float left, float right) {
  switch (kOperation) {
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

template <Elementwise kOperation>
struct AppliedCells {
  static constexpr bool kFolds = false;

  Scalars scalars;
  const float* left;
  const float* right;
  Walk<2> walk;

  bool has_fours() const {
    const auto fits = [this](std::size_t input, const float* words) {
      return walk.moves_in_fours(input) &&
             (walk.inner_step(input) == 0 || is_aligned_for_fours(words));
    };
    return fits(0, left) && fits(1, right);
  }

  template <int kWidth>
  __device__ Words<kWidth> at(int64_t cell) const {
    const Walk<2>::Positions from = walk.at(cell);
    const Words<kWidth> lefts = load<kWidth>(left + from[0], walk.inner_step(0));
    const Words<kWidth> rights = load<kWidth>(right + from[1], walk.inner_step(1));
    Words<kWidth> words;
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      words.at[lane] = apply<kOperation>(scalars, lefts.at[lane], rights.at[lane]);
    }
    return words;
  }
};

/// Tries the operations in turn, up to the last.
template <Elementwise kOperation>
void write_from(const Queue& queue, const ElementwiseWork& work, const Walk<2>& walk,
                const WriteRanges& write_ranges) {
  if (work.operation == kOperation) {
    write_cells(queue, AppliedCells<kOperation>{work.scalars, work.left, work.right, walk},
                write_ranges);
  } else if constexpr (kOperation != Elementwise::Descend) {
    constexpr auto kNext = static_cast<Elementwise>(static_cast<int>(kOperation) + 1);
    write_from<kNext>(queue, work, walk, write_ranges);
  } else {
    throw std::invalid_argument("tensorlaws: unknown elementwise operation");
  }
}

}  // namespace

void write(const Queue& queue, const ElementwiseWork& work, const WriteRanges& write_ranges) {
  std::array<Walk<2>::Axis, 4> axes;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    axes[at] = {work.axes[at].extent, {work.axes[at].left_step, work.axes[at].right_step}};
  }
  write_from<Elementwise::Add>(queue, work, Walk<2>(axes), write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
