// The CUDA kernels against the oracle: generated cases, and the sizes at which a path changes.
#include <limits>

#include "cuda/gpu.h"
#include "cuda/positions.h"
#include "cuda/tuning.h"
#include "engine/generate/generate.h"
#include "engine/spec/spec.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using namespace kernels::internal::gpu;
using std::int64_t;
using std::uint32_t;

/// Fenced buffers end with their last value, and the others are aligned for loads of four.
void require_on_gpu(Case test) {
  test.request.large = true;
  for (const Fence fence : {Fence::End, Fence::Start}) {
    test.layout.fence = fence;
    ensure_on_gpu(test);
  }
}

Case pair_of(std::string_view op, const Dims& left, const Dims& right, Arguments arguments = {}) {
  return {{.op = built_in_ops().named(op),
           .inputs = {dense_input(left, 1), dense_input(right, 2)},
           .arguments = std::move(arguments)}};
}

Case one_of(std::string_view op, const Dims& shape, Arguments arguments) {
  return {{.op = built_in_ops().named(op),
           .inputs = {dense_input(shape, 1)},
           .arguments = std::move(arguments)}};
}

Case scatter_of(std::string_view op, const Dims& gradient, uint32_t size, uint32_t bound) {
  const Dims index = op == "gather_backward" ? gradient : Dims{gradient[1]};
  return {
      {.op = built_in_ops().named(op),
       .inputs = {dense_input(gradient, 1), {index, Indices{}, Seeded{"uniform", 3, bound}}},
       .arguments = {{"dim", int64_t{1}}, {"input_shape", Dims{gradient[0], size, gradient[2]}}}}};
}

/// The backward products read their operands with other strides, and so take other kernels.
void require_products(uint32_t batches, uint32_t rows, uint32_t terms, uint32_t columns) {
  const Arguments whole{{"input_shape", Dims{batches, rows, columns}}};
  require_on_gpu(pair_of("matmul", {batches, rows, terms}, {batches, terms, columns}));
  require_on_gpu(
      pair_of("matmul_backward_left", {batches, rows, terms}, {batches, columns, terms}, whole));
  require_on_gpu(
      pair_of("matmul_backward_right", {batches, terms, columns}, {batches, terms, rows}, whole));
}

TEST_CASE("a CUDA divisor is exact over 63 bits") {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const auto draw = [](Choices& choices) {
    const auto power = static_cast<int64_t>(std::uint64_t{1} << choices.below(63));
    const auto any = static_cast<int64_t>(random_bits(choices.below(1 << 30), 0) >> 1U);
    return choices.pick({power, power - 1, power + 1, any, any % power, kMost});
  };
  for_all(
      [&](Choices& choices) {
        const int64_t divisor = std::max<int64_t>(draw(choices), 1);
        const int64_t near = draw(choices);
        const int64_t multiple = near / divisor * divisor;
        for (const int64_t number : {near, multiple, std::max<int64_t>(multiple - 1, 0)}) {
          const Division parts = Divisor(divisor).divide(number);
          ENSURE(parts.quotient == number / divisor && parts.rest == number % divisor);
        }
      },
      20);
}

TEST_CASE("CUDA kernels give every cell of generated cases", "[gpu]") {
  for_all([](Choices& choices) { ensure_on_gpu(generate(choices, {.largest = Scale::Small})); },
          10);
}

TEST_CASE("CUDA products are right around each thin and small tile", "[gpu]") {
  for (const uint32_t lines : {1, kThin - 1, kThin, kThin + 1, 31, 32, 33, 65}) {
    for (const uint32_t terms : Dims{kLeastTiledTerms - 1, kLeastTiledTerms, 32, 63, 64, 129}) {
      require_products(2, lines, terms, 65);
      require_products(1, 64, terms, lines);
    }
  }
  for (const int64_t cells : {kLeastTiledCells - 1, kLeastTiledCells})
    require_products(3, 1, 9, cells);
}

TEST_CASE("CUDA products are right around the medium and the large tile", "[gpu]") {
  require_products(kTilesToFill, 33, 33, 64);
  require_products(kTilesToFill / 2, 64, 16, 65);
  require_products(kTilesToFill, 128, 8, 65);
  require_products(kTilesToFill / 4, 129, 17, 131);
}

TEST_CASE("CUDA products are right in windows that cut batches and rows", "[gpu]") {
  Case test = pair_of("matmul", {2, 1, 37, 70}, {3, 70, 45});
  for (const std::uint64_t base : {0, 44, 45, 1664, 1665, 4000}) {
    test.request.window = {.depth = 13, .count = 9000, .base = base};
    test.schedule.splits = base % 3;
    require_on_gpu(test);
  }
}

TEST_CASE("CUDA blocks go round again past the grid and past 65535 batches", "[gpu]") {
  static_assert(kMostBlocks < 65535);
  constexpr uint32_t kPast = kMostBlocks + 3;
  const auto once = [](Case test) {
    test.request.large = true;
    ensure_same_as_cpu(test);
  };
  once(pair_of("matmul", {65537, 2, 3}, {65537, 3, 2}));
  once(pair_of("matmul", {kPast, 8, 4}, {kPast, 4, 8}));
  once(one_of("permute", {kPast, 8, 8}, {{"axes", Integers{0, 2, 1}}}));
  once(pair_of("add", {kPast, 1}, {4 * kThreads}));
  // The one bad index is reached only in a block's second pass.
  Indices indices(kPast * kThreads);
  indices.back() = 1;
  ensure_on_gpu({{.op = built_in_ops().named("index_select"),
                  .inputs = {dense_input({1}, 1), {{kPast * kThreads}, indices}},
                  .arguments = {{"dim", int64_t{0}}},
                  .large = true}});
}

TEST_CASE("CUDA transpositions are right around their tile", "[gpu]") {
  const Dims sides{kLeastTurned - 1, kLeastTurned, kTurnedSide, kTurnedSide + 1,
                   2 * kTurnedSide + 9};
  for (const uint32_t rows : sides) {
    for (const uint32_t columns : sides) {
      require_on_gpu(one_of("permute", {rows, columns}, {{"axes", Integers{1, 0}}}));
      require_on_gpu(one_of("permute", {rows, 2, 3, columns}, {{"axes", Integers{2, 3, 1, 0}}}));
      require_on_gpu(one_of("permute", {2, rows, 3, columns}, {{"axes", Integers{3, 0, 2, 1}}}));
    }
  }
}

TEST_CASE("CUDA loads of four values are made only where all are aligned", "[gpu]") {
  const Arguments rows{{"dim", int64_t{1}}, {"start", int64_t{4}}, {"length", int64_t{8}}};
  Arguments back = rows;
  back["input_shape"] = Dims{3, 16};
  for (Case test : {pair_of("sub", {5, 8}, {8}), pair_of("sub", {5, 1}, {5, 8}),
                    pair_of("sub", {1031}, {1031}), one_of("narrow", {3, 16}, rows),
                    one_of("narrow", {3, 14}, rows), one_of("narrow_backward", {3, 8}, back),
                    scatter_of("index_select_backward", {2, 9, 8}, 4, 4)}) {
    for (const int misaligned : {0, 1, 2, 3}) {
      test.layout.offsets.assign(4, 0);
      test.layout.offsets[misaligned] = 2;
      ensure_on_gpu(test);
    }
  }
}

TEST_CASE("CUDA scatters keep the order of long groups", "[gpu]") {
  for (const std::string_view op : {"index_select_backward", "gather_backward"}) {
    for (const uint32_t size : {1, 2, 256, 257}) {
      require_on_gpu(scatter_of(op, {2, 3000, 4}, size, size));
    }
  }
}

TEST_CASE("CUDA kernels have 64-bit positions", "[gpu]") {
  const auto require_end = [](Case test, std::uint64_t cells) {
    test.request.window = {.depth = 12, .count = cells, .base = cells - 4000};
    require_on_gpu(test);
  };
  constexpr uint32_t kSide = 100'004;
  constexpr std::uint64_t kSquare = std::uint64_t{kSide} * kSide;
  require_end(pair_of("sub", {kSide, 1}, {kSide}), kSquare);
  require_end(pair_of("matmul", {kSide, 1}, {1, kSide}), kSquare);
  require_end(pair_of("matmul", {kSide, 4}, {4, kSide}), kSquare);
  require_end(pair_of("matmul", {kSide, 1, 9, 4}, {kSide, 4, 9}), 81 * kSquare);
  require_end(one_of("broadcast_to", {kSide}, {{"shape", Dims{kSide, kSide}}}), kSquare);
  require_end(
      one_of("select_backward", {kSide},
             {{"dim", int64_t{1}}, {"index", int64_t{-2}}, {"input_shape", Dims{kSide, kSide}}}),
      kSquare);
  // The last slab's values go to its first rows, which lie past 2^32.
  for (const std::string_view op : {"index_select_backward", "gather_backward"}) {
    Case test = scatter_of(op, {2, 500, 2}, UINT32_MAX, 100);
    test.request.window = {.depth = 9, .count = 4ULL * UINT32_MAX, .base = 2ULL * UINT32_MAX - 100};
    require_on_gpu(test);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
