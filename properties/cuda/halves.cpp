// float16 and bfloat16 in the CUDA kernels, against the specified result.
#include <dlfcn.h>

#include <cstdlib>

#include "cuda/tuning.h"
#include "kernels/halves/specified.h"
#include "kernels/halves/trials.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::halves {
namespace {

namespace cuda = kernels::internal::gpu;

/// Unlike the other tests' GPU, this one is in the test's own process.
Gpu& own_gpu() {
  if (std::getenv("TENSORLAWS_REAL_GPU") != nullptr) return the_gpu();
  static Gpu* const kSimulated = [] {
    void* const module = dlopen(TENSORLAWS_SIMULATOR "/libtensorlaws_gpu.so", RTLD_NOW);
    if (module == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<decltype(&tensorlaws_open_gpu)>(dlsym(module, "tensorlaws_open_gpu"))();
  }();
  return *kSimulated;
}

void require_on_gpu(const Trials& trials) {
  for (const Trial& trial : trials) {
    const Inputs inputs = inputs_of(trial);
    INFO(trial.text());
    REQUIRE_NOTHROW(require_same(trial, "cuda", run_on_gpu(trial, inputs, own_gpu()),
                                 specified(trial, inputs)));
  }
}

TEST_CASE("CUDA halves convert on every value and at every border", "[gpu]") {
  require_on_gpu(conversion_trials());
  // Only the tiles of a product widen without a test for NaNs.
  for (const Type& type : kHalfTypes) {
    require_on_gpu(
        {{products(4, 4, kHalfValues / 4)[1], {type, type, kFloat32}, {Fill::Ones, Fill::Every}}});
  }
}

TEST_CASE("CUDA halves give every cell of every op in every mix of types", "[gpu]") {
  const std::uint64_t rounds = std::max<std::uint64_t>(testing::test_count() / 10, 27);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    require_on_gpu(draw_trials(testing::test_seed(), round));
  }
}

TEST_CASE("CUDA halves give every cell of each tile", "[gpu]") {
  for (const int64_t lines : {cuda::kThin, cuda::kThin + 1, 33}) {
    require_on_gpu(in_each_mix(products(lines, 67, 65)));
    require_on_gpu(in_each_mix(products(65, cuda::kLeastTiledTerms, lines)));
  }
  for (const int64_t side : {33, 65}) {
    // With as many terms as columns, the gradients take the same tile.
    const Requests requests = batched_products(cuda::kTilesToFill, false, side, side, side);
    require_on_gpu({{requests[0], kMixes[0]}, {requests[1], kMixes[2]}, {requests[2], kMixes[4]}});
  }
  require_on_gpu(in_each_mix({transpose({2, cuda::kTurnedSide + 1, 2 * cuda::kTurnedSide + 9})}));
}

TEST_CASE("CUDA loads of four halves are made only where all are aligned", "[gpu]") {
  const Requests elementwise_ops{elementwise(kernels::Elementwise::Sub, {5, 8}, {8}),
                                 elementwise(kernels::Elementwise::ReluBackward, {5, 1}, {5, 8})};
  for (const Requests& requests :
       {elementwise_ops, slices({3, 8, 1}, 4, 1), slices({3, 8, 1}, 2, 1), lookups({2, 4, 8}, 9)}) {
    for (Trial trial : in_each_mix(requests)) {
      for (trial.slack = 0; trial.slack <= 4; ++trial.slack) require_on_gpu({trial});
    }
  }
}

}  // namespace
}  // namespace tensorlaws::halves
