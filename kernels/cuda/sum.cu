// The reductions. A cell's terms are one chain of additions, so each cell is one thread.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

struct SummedCells {
  static constexpr bool kIsReduction = true;

  InputPointer source;
  LoopNest<1> kept;
  Loop inner;
  Loop outer;

  bool reads_halves() const { return !source.is_float32(); }

  template <int kWidth, bool kHalves>
  __device__ Floats<1> at(int64_t cell) const {
    const int64_t first = kept.at(cell)[0];
    float sum = 0;
    for (int64_t line = 0; line < outer.size; ++line) {
#pragma unroll(kHalves ? 4 : 16)
      for (int64_t term = 0; term < inner.size; ++term) {
        const int64_t offset = first + line * outer.stride + term * inner.stride;
        sum = __fadd_rn(sum, load<1, kHalves>(source, offset).at[0]);
      }
    }
    return {sum};
  }
};

}  // namespace

void write(const Queue& queue, const SumWork& work, const WriteRanges& write_ranges) {
  std::array<LoopNest<1>::Axis, 4> axes;
  for (std::size_t at = 0; at < work.kept.size(); ++at) {
    axes[at] = {work.kept[at].size, {work.kept[at].stride}};
  }
  write_cells(queue, SummedCells{work.source, LoopNest<1>(axes), work.summed[0], work.summed[1]},
              write_ranges);
}

}  // namespace tensorlaws::kernels::internal::gpu
