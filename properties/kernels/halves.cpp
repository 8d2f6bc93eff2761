// float16 and bfloat16 on the CPU: every instruction set against the specified result.
#include <cfenv>
#include <set>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "cpu/tuning.h"
#include "kernels/halves/specified.h"
#include "kernels/halves/trials.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::halves {
namespace {

using namespace kernels::tuning;
using kernels::Elementwise;

/// Has the kernels cut their work for that many threads, and runs the pieces from last to first.
class Backwards : public kernels::Executor {
 public:
  explicit Backwards(int threads) : threads_(threads) {}

  int threads() const override { return threads_; }
  void run(int64_t pieces, const std::function<void(int64_t)>& piece) override {
    while (pieces > 0) piece(--pieces);
  }

 private:
  int threads_;
};

void require_on_cpu(const Trial& trial, const Inputs& inputs, kernels::Executor& executor) {
  const Array expected = specified(trial, inputs);
  for (const std::string_view name : kernels::instruction_sets()) {
    require_same(trial, name,
                 run_on_cpu(trial, inputs, {.executor = &executor, .instruction_set = name}),
                 expected);
  }
}

void require_on_cpu(const Trials& trials, int threads = 1) {
  Backwards executor(threads);
  for (const Trial& trial : trials)
    REQUIRE_NOTHROW(require_on_cpu(trial, inputs_of(trial), executor));
}

void require_mixes(const Requests& requests, int threads = 1) {
  require_on_cpu(in_each_mix(requests), threads);
}

/// For many or large requests: each takes the next of the mixes.
class InTurn {
 public:
  void require(const Requests& requests, int threads = 1) {
    for (const Request& request : requests) {
      require_on_cpu({in_each_mix({request})[turn_++ % kMixes.size()]}, threads);
    }
    // So that an op does not meet the same mix each time.
    turn_ += random_.below(kMixes.size());
  }

 private:
  Random random_{1};
  std::size_t turn_ = 0;
};

TEST_CASE("the reference for halves gives known values") {
  const auto bits = [](float value) { return std::bit_cast<Bits>(value); };
  CHECK(widened(kFloat16, 0x3C00) == bits(1));
  CHECK(widened(kFloat16, 0x8001) == bits(-0x1p-24F));
  CHECK(widened(kFloat16, 0x7BFF) == bits(65504));
  CHECK(widened(kFloat16, 0xFC01) == 0xFF802000);
  CHECK(widened(kBFloat16, 0x0001) == bits(0x1p-133F));
  CHECK(rounded(kFloat16, bits(2049)) == 0x6800);
  CHECK(rounded(kFloat16, bits(2051)) == 0x6802);
  CHECK(rounded(kFloat16, bits(65520) - 1) == 0x7BFF);
  CHECK(rounded(kFloat16, bits(65520)) == 0x7C00);
  CHECK(rounded(kFloat16, bits(-0x1p-25F)) == 0x8000);
  CHECK(rounded(kBFloat16, bits(257)) == 0x4380);
  CHECK(rounded(kBFloat16, bits(259)) == 0x4382);
  CHECK(rounded(kBFloat16, 0x7F800001) == 0x7F81);
  for (const Type& type : kHalfTypes) {
    for (Bits half = 0; half < kHalfValues; ++half) {
      if (rounded(type, widened(type, half)) != half) FAIL(type.name << " " << half);
    }
  }
}

TEST_CASE("halves convert on every value and at every border") {
  require_on_cpu(conversion_trials());
  // Short pieces take narrower vectors.
  for (Trial trial : conversion_trials()) {
    if (trial.request.op != "reshape") continue;
    const auto cells = static_cast<std::uint64_t>(count_of(trial.request.inputs[0]));
    for (const int piece_depth : {1, 2, 3, 4}) {
      trial.splits = std::bit_width(cells - 1) - piece_depth;
      require_on_cpu({trial});
    }
  }
}

TEST_CASE("halves match only if their widened bits are the same") {
  for (const Type& type : kHalfTypes) {
    const Trial trial{elementwise(Elementwise::Matches, {kHalfValues}, {kHalfValues}),
                      {type, kFloat32, kFloat32},
                      {Fill::Every, Fill::Ones}};
    Inputs inputs = inputs_of(trial);
    for (const Bits quiet : {0, 1 << 22}) {
      Array expected(kFloat32, kHalfValues);
      for (Bits half = 0; half < kHalfValues; ++half) {
        const Bits wide = widened(type, half);
        inputs.floats[1].set(half, wide | quiet);
        expected.set(half, std::bit_cast<Bits>((wide | quiet) == wide ? 1.0F : 0.0F));
      }
      for (const std::string_view name : kernels::instruction_sets()) {
        CHECK_NOTHROW(require_same(trial, name,
                                   run_on_cpu(trial, inputs, {.instruction_set = name}), expected));
      }
    }
  }
}

TEST_CASE("halves do not depend on the caller's floating-point mode") {
  Backwards this_thread(1);
  for (const Trial& trial : conversion_trials()) {
    const Inputs inputs = inputs_of(trial);
    const Array expected = specified(trial, inputs);
    for (const std::string_view name : kernels::instruction_sets()) {
      std::fenv_t saved;
      std::fegetenv(&saved);
      std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
      constexpr unsigned kFlushSubnormals = 0x8040;
      _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
#endif
      const Array got =
          run_on_cpu(trial, inputs, {.executor = &this_thread, .instruction_set = name});
      std::fesetenv(&saved);
      REQUIRE_NOTHROW(require_same(trial, name, got, expected));
    }
  }
}

TEST_CASE("halves give every cell of every op in every mix of types") {
  std::set<std::string> ops;
  for (const Trial& trial : draw_trials(1, 0)) ops.insert(trial.request.op);
  REQUIRE(ops.size() == 39);
  const std::uint64_t rounds = std::max<std::uint64_t>(testing::test_count() / 2, 27);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    require_on_cpu(draw_trials(testing::test_seed(), round));
  }
}

TEST_CASE("halves give every cell of elementwise ops around each block") {
  for (int64_t columns = 1; columns <= 131; ++columns) {
    require_mixes({elementwise(Elementwise::Sub, {3, columns}, {columns})});
  }
  for (const int64_t columns : Sizes{3, kWidenedValues / 2, kWidenedValues - 1, kWidenedValues,
                                     kWidenedValues + 1, 2 * kWidenedValues + 37}) {
    const int64_t rows = 2 * kWidenedValues / columns + 3;
    for (const Elementwise operation : {Elementwise::Sub, Elementwise::ReluBackward}) {
      require_mixes({elementwise(operation, {rows, columns}, {rows, columns}),
                     elementwise(operation, {columns}, {rows, columns}),
                     elementwise(operation, {rows, columns}, {rows, 1}),
                     elementwise(operation, {2, rows, 1}, {2, 1, columns})});
    }
  }
}

TEST_CASE("halves give every cell of elementwise ops that stay in registers") {
  Requests requests = all_elementwise({3, 71}, {71});
  for (const Sizes& shape : {Sizes{kFusedCells + 5}, Sizes{kFusedCells / 70 + 2, 70}}) {
    requests.push_back(elementwise(Elementwise::ReluBackward, shape, {shape.back()}));
  }
  // Rounding this NaN as a number would carry into its sign.
  const auto nan = std::bit_cast<float>(0x7FFFFFFF);
  requests.push_back(elementwise(Elementwise::MseGrad, {70}, {70}, {.scale = nan}));
  requests.push_back(elementwise(Elementwise::Descend, {70}, {70}, {.lr = nan}));
  for (const Type& type : kHalfTypes) {
    for (const Request& request : requests) {
      for (const Fill fill : {Fill::Ordinary, Fill::Special, Fill::Tiny, Fill::AnyBits}) {
        require_on_cpu({{request, {type, type, type}, {fill, fill}}});
      }
    }
    require_on_cpu({{elementwise(Elementwise::OneHotGrad, {70}, {70}, {.count = nan}),
                     {type, type, type},
                     {Fill::Ordinary, Fill::Ones}}});
  }
}

TEST_CASE("halves keep one signalling NaN at any place of a copy") {
  constexpr int64_t kColumns = 101;
  for (const Types& types : kMixes) {
    const Trial trial{elementwise(Elementwise::KeepLeft, {2, kColumns}, {}), types};
    for (int64_t place = 0; place < 2 * kColumns; ++place) {
      Inputs inputs = inputs_of(trial);
      inputs.floats[0].set(place, types.first.infinity() + 1);
      REQUIRE_NOTHROW(require_on_cpu(trial, inputs, kernels::default_executor()));
    }
  }
}

TEST_CASE("halves give every cell of products around each tile") {
  InTurn turns;
  for (int64_t rows = 1; rows <= kFewRows + 1; ++rows) {
    for (int64_t columns = 1; columns <= 145; ++columns) turns.require(products(rows, 9, columns));
  }
  for (int64_t terms = 1; terms <= 33; ++terms) {
    for (const int64_t rows : Sizes{1, kTileRows, kFewRows + 1}) {
      require_mixes(products(rows, terms, 137));
    }
    require_mixes(products(21, terms, 1));
  }
}

TEST_CASE("halves give every cell of products around each block") {
  for (const int64_t terms : {kBlockTerms, kBlockTerms + 1, 2 * kLongTerms + 3}) {
    for (const int64_t rows : Sizes{1, 2, kFewRows, kFewRows + 1}) {
      for (const int64_t columns : Sizes{3, kFewColumns, kBlockColumns + 71}) {
        require_mixes(products(rows, terms, columns));
      }
    }
  }
  require_mixes(products(2 * kPackedAheadRows + 1, kBlockTerms + 1, kWideBlockColumns + 65));
  for (const int64_t terms : Sizes{5, kBlockTerms + 1}) {
    require_mixes(products(kBlockRows + 7, terms, kFewColumns + 1));
  }
  require_mixes(products(3, 2 * kStreamedTerms + 1, kStreamedColumns + 70));
  // A row that is too long to be widened at once.
  InTurn().require(products(1, kBlockRows * kBlockTerms + 1, 2));
  for (const int threads : {2, 3, 8}) {
    require_mixes(products(1, 300, 2001), threads);
    require_mixes(products(131, 100, 277), threads);
  }
}

TEST_CASE("halves give every cell of products whose sums do not fit in staging") {
  constexpr int64_t kRows = kStagedCells / kStagedColumns;
  for (const Sizes& sides :
       {Sizes{kRows + 7, 2, kStagedColumns + 9}, Sizes{kRows / 2 - 1, 3, 2 * kStagedColumns + 70},
        Sizes{1, 8, kStagedCells + 5}, Sizes{kStagedCells / 3 + 5, 2, 3},
        Sizes{kFewRows, kStreamedTerms + 1, kStagedCells / kFewRows + 70}}) {
    const Requests requests = products(sides[0], sides[1], sides[2]);
    require_on_cpu({{requests[0], kMixes[0]}, {requests[1], kMixes[1]}, {requests[2], kMixes[4]}});
  }
}

TEST_CASE("halves give every cell of sums around each tile and block") {
  InTurn turns;
  const auto sums = [](const Sizes& shape) {
    return Requests{sum_dims(shape, {0, 2}), sum_dims(shape, {1, 3}), sum_dims(shape, {3})};
  };
  for (int64_t size = 1; size <= 81; ++size) {
    for (const int64_t other : {2, 3, 7, 8, 19}) {
      turns.require(sums({2, 3, size, other}));
      turns.require(sums({2, 3, other, size}));
    }
  }
  for (const int64_t terms : {2, 3, 5, 7}) {
    require_mixes(sums({2, 3, kWidenedValues / terms + 1, terms}));
    require_mixes(sums({1, kWidenedValues / 4, 11, terms}));
  }
  require_mixes(sums({2, 1, kStreamedTerms + 1, kStreamedColumns + 1}));
  require_mixes({sum_dims({kCachedCells + 3, 2}, {1}), sum_dims({2, kCachedCells + 3}, {0}),
                 sum_dims({33, kPageValues}, {1}), sum_dims({5000}, {0})});
}

TEST_CASE("halves give every cell of copies around each tile and block") {
  InTurn turns;
  for (int64_t rows = 1; rows <= kTurnedRows + 9; ++rows) {
    for (int64_t columns = 1; columns <= 66; ++columns) {
      turns.require({transpose({2, columns, rows}), permute({columns, 2, rows}, {2, 1, 0})});
    }
  }
  for (int64_t size = 1; size <= 99; ++size) {
    for (const int64_t step : {1, 2, 3, 4}) turns.require(slices({2, size, 1}, 1, step));
    turns.require(slices({2, 3, size}, 1, 2));
  }
  require_mixes(slices({2, 2, kClearedCells + 1}, 1, 2));
  require_mixes({transpose({301, kCachedCells / 301 + 9}), flatten({2 * kWidenedValues + 1})});
}

TEST_CASE("halves give every cell of lookups around each block") {
  InTurn turns;
  for (int64_t size = 1; size <= 99; ++size) {
    turns.require(lookups({2, 16, size}, 17));
    turns.require(lookups({9, 20, 1}, size));
  }
  require_mixes(lookups({5, 30, 1}, 2 * kWidenedValues + 3));
  require_mixes(lookups({1, 5, kWidenedValues + 3}, 7));
  require_mixes(lookups({1, kCachedCells / 50 + 7, 50}, kCachedCells / 50 + 9));
  require_mixes(lookups({1, 2, kCachedCells + 3}, 3));
  for (const int threads : {2, 3, 8}) require_mixes(lookups({1, 40, 1001}, 60), threads);
  for (const Sizes& table : {Sizes{1, kStagedCells + 3, 1}, Sizes{5, kStagedCells / 4 + 1, 1},
                             Sizes{1, kStagedCells / 16 + 1, 19}}) {
    const Requests requests = lookups(table, 3000);
    require_on_cpu({{requests[2], kMixes[0]}, {requests[3], kMixes[1]}});
  }
  // Short pieces find their terms through sorted indices.
  for (Trial trial : in_each_mix(lookups({2, 300, 7}, 500))) {
    trial.splits = 8;
    require_on_cpu({trial});
  }
}

TEST_CASE("halves give every cell of outputs that bypass the caches") {
  constexpr int64_t kLine = kMinStreamedLine + 5;
  constexpr int64_t kLines = kStreamedCells / kLine + 1;
  const Requests rows = slices({1, kLines / 2 + 1, kLine}, 0, 2);
  std::size_t turn = 0;
  for (const Request& request :
       {elementwise(Elementwise::Mul, {kLines, 1}, {kLine}), broadcast_to({kLine}, {kLines, kLine}),
        lookups({kLines, kLine, 1}, 3)[3], broadcast_to({kLines, 1}, {kLines, kLine}),
        products(kLines, 1, kLine)[0], rows[1], lookups({1, 7, kLine}, kLines)[0],
        lookups({1, kLines, kLine}, 900)[2]}) {
    for (const Types& types : {kMixes[turn % 2], kMixes[2 + turn % 4]}) {
      require_on_cpu({{.request = request, .types = types, .slack = 3}});
    }
    ++turn;
  }
}

TEST_CASE("halves give every cell when threads share the work") {
  const auto executor = kernels::make_executor(2);
  for (const Requests& requests : {products(301, 70, 277), lookups({1, 400, 301}, 500),
                                   Requests{transpose({500, 301}), sum_dims({9, 50000}, {0})}}) {
    for (const Trial& trial : in_each_mix(requests)) {
      REQUIRE_NOTHROW(require_on_cpu(trial, inputs_of(trial), *executor));
    }
  }
}

TEST_CASE("halves stand in for a tensor's values and are checked like them") {
  using kernels::Half;
  using Invalid = std::invalid_argument;
  const Sizes shape{2};
  const std::vector<float> ignored{7, 7, 7};
  const std::vector<std::uint16_t> one_and_two{0x3C00, 0x4000};
  const kernels::Halves halves{Half::Float16, one_and_two};
  const kernels::Plan plan = kernels::sum({shape, ignored, halves});
  const kernels::Plan refused = kernels::sum({Sizes{3}, ignored, halves});
  CHECK(refused.refusal() == kernels::Refusal::ValueCountMismatch);

  std::vector<std::uint16_t> out(2, 7);
  const std::span one = std::span(out).first(1);
  CHECK_THROWS_AS(refused.run(Half::Float16, {}), Invalid);
  CHECK_THROWS_AS(plan.run(Half::Float16, out), Invalid);
  CHECK_THROWS_AS(plan.run(Half::Float16, one, {.splits = -1}), Invalid);
  CHECK_THROWS_AS(plan.run(static_cast<Half>(2), one), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 1, .count = 1}, Half::Float16, one), Invalid);
  CHECK_THROWS_AS(plan.build({.depth = 1, .count = 2}, Half::Float16, out), Invalid);
  CHECK(out == std::vector<std::uint16_t>{7, 7});

  plan.build({.depth = 1, .count = 1}, Half::BFloat16, out);
  CHECK(out == std::vector<std::uint16_t>{0x4040, 0});
}

}  // namespace
}  // namespace tensorlaws::halves
