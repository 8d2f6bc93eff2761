// A product into scratch memory, and then its bias.
#include "cuda/cells.h"
#include "cuda/ops.h"
#include "cuda/positions.h"

namespace tensorlaws::kernels::internal::gpu {
namespace {

struct BiasedCells {
  static constexpr bool kIsReduction = false;

  const float* products;
  /// The position in the whole product at which `products` begins.
  int64_t first;
  InputPointer bias;
  LoopNest<2> loops;

  bool reads_halves() const { return !bias.is_float32(); }

  template <int kWidth, bool kHalves>
  __device__ Floats<1> at(int64_t cell) const {
    const LoopNest<2>::Offsets from = loops.at(cell);
    return {__fadd_rn(products[from[0] - first], load<1, kHalves>(bias, from[1]).at[0])};
  }
};

}  // namespace

void write(const Queue& queue, const LinearWork& work, const WriteRanges& write_ranges) {
  const LoopNest<2> loops = loops_of(work.axes);
  const auto with_products = [&](Interval cells, const auto& use) {
    queue.with_scratch(cells.size() * sizeof(float), [&](std::byte* scratch) {
      write(queue, work.product,
            [&](const WriteRange& multiply) { multiply({cells.begin, cells.end, {scratch}}); });
      use(BiasedCells{reinterpret_cast<float*>(scratch), cells.begin, work.bias, loops});
    });
  };
  if (work.is_stretched()) {
    return with_products(
        {0, work.product.rows * work.product.columns},
        [&](const BiasedCells& cells) { write_cells(queue, cells, write_ranges); });
  }
  write_ranges([&](const TypedRange& range) {
    with_products({range.begin, range.end},
                  [&](const BiasedCells& cells) { write_cells(queue, cells, range); });
  });
}

}  // namespace tensorlaws::kernels::internal::gpu
