// What docs/reference/kernels.md promises beside the values.
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <cfenv>
#include <numeric>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "engine/generate/generate.h"
#include "engine/judge/judge.h"
#include "engine/target/executors.h"
#include "engine/target/kernels_target.h"
#include "engine/tensor/float_bits.h"
#include "extension/environment.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using Extents = std::vector<std::int64_t>;

/// Calls the kernels from a thread whose floating-point mode has been changed.
class InStrangeMode : public KernelsTarget {
 public:
  explicit InStrangeMode(int rounding) : rounding_(rounding) {}

  Answer run(const Call& call) const override {
    const oracle::DefaultEnvironment restored_afterwards;
    std::fesetround(rounding_);
#if defined(__x86_64__)
    constexpr unsigned kFlushSubnormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
    const unsigned mode = _mm_getcsr() >> 6U;
    Answer answer = KernelsTarget::run(call);
    ENSURE(_mm_getcsr() >> 6U == mode);
    return answer;
#else
    return KernelsTarget::run(call);
#endif
  }

 private:
  int rounding_;
};

TEST_CASE("a scatter of no indices needs no buffers") {
  const std::vector<std::int64_t> gradient_shape{0, 4};
  const std::vector<std::int64_t> input_shape{1, 4};
  std::vector<float> out(4, 1);
  kernels::index_select_backward({gradient_shape, {}}, 0, std::span<const std::int64_t>(),
                                 input_shape)
      .run(out, {.splits = 1});
  CHECK(out == std::vector<float>(4, 0));
}

TEST_CASE("the values do not depend on the caller's floating-point mode") {
  const auto property = [](Choices& choices) {
    const InStrangeMode target(choices.pick({FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}));
    LocalRunner runner(target);
    const Case test = generate(choices, {.largest = Scale::Large, .corrupted = Frequency::Never});
    about(test);
    ENSURE(!judge(test, runner).finding);
  };
  for_all(property, 6);
}

TEST_CASE("misuse of a plan throws and writes nothing") {
  const Extents shape{3};
  const Values values{1, 2, 3};
  const kernels::Plan plan =
      kernels::elementwise(kernels::Elementwise::Add, {shape, values}, {shape, values});
  Values storage(4, 7);
  const std::span<float> four(storage);
  const std::span<float> three = four.first(3);
  using Invalid = std::invalid_argument;
  CHECK_THROWS_AS(plan.run(four), Invalid);
  CHECK_THROWS_AS(plan.run(four.first(2)), Invalid);
  CHECK_THROWS_AS(plan.run(three, {.splits = -1}), Invalid);
  CHECK_THROWS_AS(plan.run(three, {.instruction_set = "MMX"}), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 2, .count = 3}, three), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 2, .count = 4}, four), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 2, .count = -1}, four), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 2, .count = 3, .base = -1}, four), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = -1, .count = 3}, four), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 66, .count = 3}, four), Invalid);
  CHECK_THROWS_AS(kernels::make_executor(0), Invalid);
  CHECK(storage == Values(4, 7));

  plan.build({.depth = 2, .count = 3, .base = 1}, four);
  CHECK(storage == Values{4, 6, 0, 0});
  plan.build({.depth = 2, .count = 3, .base = INT64_MAX}, four);
  CHECK(storage == Values(4, 0));
}

TEST_CASE("a refused plan has no shape") {
  const Extents negative{-1};
  const Extents too_long{0, std::int64_t{1} << 32};
  for (const Extents& shape : {negative, too_long}) {
    const kernels::Plan plan = kernels::matmul({shape, {}}, {shape, {}}, kernels::Capacity::Large);
    CHECK(plan.refusal() == kernels::Refusal::CapacityExceeded);
    CHECK(plan.shape().empty());
    CHECK(plan.cells() == 0);
  }
}

TEST_CASE("a plan sees values that change between runs") {
  const Extents shape{2};
  Values values{1, 2};
  const kernels::Plan plan = kernels::matmul({shape, values}, {shape, values});
  float out = 0;
  plan.run({&out, 1});
  CHECK(out == 5);
  values[1] = 3;
  plan.run({&out, 1});
  CHECK(out == 10);
}

TEST_CASE("sizes past the proved capacity work only when asked for") {
  for (
      const char* text : {
          R"({"op": "sub", "inputs": [{"shape": [1025, 1], "seeded": {"function": "dense", "seed": 1}},
               {"shape": [1024], "seeded": {"function": "dense", "seed": 2}}]})",
          R"({"op": "matmul", "window": {"depth": 8, "base": 17179869000, "count": 17179869184},
               "inputs": [{"shape": [131072, 2], "seeded": {"function": "dense", "seed": 1}},
               {"shape": [2, 131072], "seeded": {"function": "dense", "seed": 2}}]})",
          R"({"op": "index_select_backward", "dim": 0, "input_shape": [4294967295, 4],
               "window": {"depth": 4, "base": 17179869170, "count": 17179869180},
               "inputs": [{"shape": [2, 4], "seeded": {"function": "dense", "seed": 1}},
               {"shape": [2], "entries": [4294967294, 4294967294]}]})",
      }) {
    Case test = parse_case(text);
    CHECK(require_agreement(test).refusal == Refusal::CapacityExceeded);
    test.request.large = true;
    const Verdict verdict = require_agreement(test);
    CHECK(!verdict.refusal);
    CHECK(verdict.cells >= 16);
  }
}

TEST_CASE("a count of elements that wraps in 64 bits is past the large capacity too") {
  const Case test = parse_case(R"({"op": "add", "large": true, "inputs": [
      {"shape": [4, 2147483648, 2147483648], "values": []}, {"shape": [], "values": [1]}]})");
  CHECK(require_agreement(test).refusal == Refusal::CapacityExceeded);
}

TEST_CASE("an executor that knows of no threads still has the index checked") {
  PlainThreads none(0);
  const Extents shape{1};
  const Values values{1};
  const Indices indices(1 << 18, 1);
  CHECK(kernels::index_select({shape, values}, 0, std::span(indices), kernels::Capacity::Specified,
                              &none)
            .refusal() == kernels::Refusal::OutOfRange);
}

TEST_CASE("a window that is mostly padding is cut into few pieces") {
  const Extents column{1024, 1};
  const Extents row{1024};
  const Values ones(1024, 1);
  const kernels::Plan plan =
      kernels::elementwise(kernels::Elementwise::Add, {column, ones}, {row, ones});
  PlainThreads threads(2);
  for (const std::int64_t cells : {1, 1 << 18}) {
    CountingExecutor executor(threads);
    Values out(1 << 21, 7);
    plan.build({.depth = 21, .count = 1 << 20, .base = (1 << 20) - cells}, out,
               {.executor = &executor});
    CHECK(executor.count() <= 6);
    CHECK(std::ranges::count(out, 2) == cells);
    CHECK(std::ranges::count(out, 0) == std::ssize(out) - cells);
  }
}

// Quadratic work would be 2^40 steps here, which no test run survives.
// The Python module counts on it. Only the sanitizers can see most mistakes here.
TEST_CASE("a product reads a float32 right operand at any address") {
  for (const auto& [rows, terms, columns] : std::vector<std::array<std::int64_t, 3>>{{1, 1030, 70},
                                                                                     {1, 7, 3},
                                                                                     {30, 19, 131},
                                                                                     {3, 9, 17},
                                                                                     {20, 5, 1},
                                                                                     {9, 1, 40},
                                                                                     {9, 1, 1},
                                                                                     {1, 1, 1}}) {
    Values left(rows * terms);
    Values right(terms * columns);
    std::iota(left.begin(), left.end(), 0.3F);
    std::iota(right.begin(), right.end(), -7.7F);
    std::vector<std::byte> bytes(1 + right.size() * sizeof(float));
    std::ranges::copy(std::as_bytes(std::span(right)), bytes.begin() + 1);
    const std::span<const float> moved(reinterpret_cast<const float*>(&bytes[1]), right.size());
    const std::array<Extents, 4> shapes{{{rows, terms}, {terms, columns}, {columns, terms}, {}}};
    const Values bias{1};
    const auto results = [&](std::span<const float> values, std::string_view instruction_set) {
      std::vector<Values> all;
      for (const kernels::Plan& plan :
           {kernels::matmul({shapes[0], left}, {shapes[1], values}),
            kernels::matmul_nt({shapes[0], left}, {shapes[2], values}),
            kernels::linear({shapes[0], left}, {shapes[2], values}, {shapes[3], bias})})
        plan.run(all.emplace_back(plan.cells()), {.instruction_set = instruction_set});
      return all;
    };
    for (const std::string_view instruction_set : kernels::instruction_sets())
      CHECK(results(moved, instruction_set) == results(right, instruction_set));
  }
}

TEST_CASE("a scatter of 2^20 indices into 2^20 cells ends at any split depth") {
  constexpr std::int64_t kSize = 1 << 20;
  const Extents shape{kSize};
  Indices indices(kSize);
  std::iota(indices.rbegin(), indices.rend(), 0);
  Values gradient(kSize);
  std::iota(gradient.begin(), gradient.end(), 1.0F);
  const Values reversed(gradient.rbegin(), gradient.rend());
  const kernels::Entries index = std::span<const std::int64_t>(indices);
  for (const kernels::Plan& plan :
       {kernels::index_select_backward({shape, gradient}, 0, index, shape),
        kernels::gather_backward({shape, gradient}, 0, {shape, index}, shape)}) {
    for (const int splits : {0, 4, 5, 20}) {
      Values out(kSize);
      plan.run(out, {.splits = splits});
      CHECK(std::ranges::equal(out, reversed));
    }
  }
}

}  // namespace
}  // namespace tensorlaws::testing
