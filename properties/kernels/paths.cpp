// Sizes below, at and above each one at which a kernel changes its path.
#include <algorithm>
#include <array>

#include "cpu/dispatch.h"
#include "cpu/lookup/bounds.h"
#include "cpu/tuning.h"
#include "engine/spec/spec.h"
#include "engine/target/executors.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

using namespace kernels::tuning;
using std::uint32_t;

constexpr uint32_t kWidestTile = 64;

Dims around(std::initializer_list<std::int64_t> sizes) {
  Dims dims;
  for (const std::int64_t size : sizes) {
    for (const int step : {-1, 0, 1}) dims.push_back(size + step);
  }
  return dims;
}

/// A schedule, and where the buffers lie.
struct Setting {
  std::optional<int> splits;
  std::optional<int> threads;
  std::vector<int> offsets;
  Fence fence = Fence::None;
};

void require(Case test, const Setting& setting) {
  test.request.large = true;
  test.schedule = {setting.splits, setting.threads};
  test.layout = {.offsets = setting.offsets, .fence = setting.fence};
  require_agreement(test);
}

/// A read past an input ends the worker.
constexpr Setting kFenced{.threads = 1, .fence = Fence::End};

void require_products(uint32_t rows, uint32_t terms, uint32_t columns,
                      const Setting& setting = kFenced) {
  // Each op reads the same sizes with different strides.
  require({{.op = built_in_ops().named("matmul"),
            .inputs = {dense_input({rows, terms}, 1), dense_input({terms, columns}, 2)}}},
          setting);
  require({{.op = built_in_ops().named("matmul_backward_left"),
            .inputs = {dense_input({rows, terms}, 1), dense_input({columns, terms}, 2)},
            .arguments = {{"input_shape", Dims{rows, columns}}}}},
          setting);
  require({{.op = built_in_ops().named("matmul_backward_right"),
            .inputs = {dense_input({terms, columns}, 1), dense_input({terms, rows}, 2)},
            .arguments = {{"input_shape", Dims{rows, columns}}}}},
          setting);
}

/// One op along the middle axis of `table`.
Case lookup_of(std::string_view op, const Dims& table, uint32_t length) {
  const Dims picked{table[0], length, table[2]};
  const bool backward = op.ends_with("backward");
  Case test{{.op = built_in_ops().named(op),
             .inputs = {dense_input(backward ? picked : table, 1),
                        {op.starts_with("gather") ? picked : Dims{length}, Indices{},
                         Seeded{"uniform", 3, table[1]}}},
             .arguments = {{"dim", std::int64_t{1}}}}};
  if (backward) test.request.arguments["input_shape"] = table;
  return test;
}

void require_lookups(const Dims& table, uint32_t length, const Setting& setting = kFenced) {
  for (const Op& op : built_in_ops().family("lookup"))
    require(lookup_of(op->name(), table, length), setting);
}

void require_on(std::string_view op, const Dims& shape, Arguments arguments,
                const Setting& setting = kFenced) {
  require({{.op = built_in_ops().named(op),
            .inputs = {dense_input(shape, 1)},
            .arguments = std::move(arguments)}},
          setting);
}

void require_sums(const Dims& shape, const Setting& setting = kFenced) {
  for (const Integers& axes : {Integers{0, 2}, Integers{1, 3}, Integers{2}, Integers{3}}) {
    require_on("sum_dims", shape, {{"axes", axes}, {"keepdim", false}}, setting);
  }
}

/// `rows` along the middle axis, to its very end, and their gradient.
void require_slices(const Dims& whole, uint32_t rows, std::int64_t step,
                    const Setting& setting = kFenced) {
  Arguments arguments{{"dim", std::int64_t{1}},
                      {"start", -1 - (rows - 1) * step},
                      {"stop", std::int64_t{whole[1]}},
                      {"step", step}};
  require_on("slice", whole, arguments, setting);
  arguments["input_shape"] = whole;
  require_on("slice_backward", {whole[0], rows, whole[2]}, arguments, setting);
}

TEST_CASE("sums of every size up to two strips give every cell") {
  for (uint32_t size = 1; size <= 2 * kWidestTile + 17; ++size) {
    for (const uint32_t other : {2, 3, 4, 7, 18}) {
      REQUIRE_NOTHROW(require_sums({2, 3, size, other}));
      REQUIRE_NOTHROW(require_sums({2, 3, other, size}));
    }
  }
}

TEST_CASE("sums around each block give every cell") {
  for (const uint32_t columns :
       around({kNearValues / kStreamedTerms, kPageValues, kStreamedColumns})) {
    for (const uint32_t rows : around({kStreamedTerms, 2 * kStreamedTerms})) {
      REQUIRE_NOTHROW(require_sums({2, 1, rows, columns}));
    }
  }
  for (const uint32_t rows : around({kNearValues / 8})) require_sums({2, 2, rows, 8});
  for (const int threads : {2, 3, 8}) require_sums({3, 5, 130, 257}, {.threads = threads});
}

TEST_CASE("transpositions of every size up to two tiles give every cell") {
  for (uint32_t rows = 1; rows <= 2 * kTurnedRows + 5; ++rows) {
    for (uint32_t columns = 1; columns <= 34; ++columns) {
      REQUIRE_NOTHROW(require_on("permute", {columns, 2, rows}, {{"axes", Integers{2, 1, 0}}}));
      REQUIRE_NOTHROW(require_on("permute", {2, columns, rows}, {{"axes", Integers{0, 2, 1}}}));
    }
  }
}

TEST_CASE("slices of every short length and step give every cell") {
  for (uint32_t rows = 1; rows <= 50; ++rows) {
    for (const uint32_t step : {1, 2, 3, 4}) {
      REQUIRE_NOTHROW(require_slices({2, rows * step + 1, 1}, rows, step));
      REQUIRE_NOTHROW(require_slices({2, 3 * step, rows}, 3, step));
    }
  }
  for (const uint32_t run : around({kClearedCells})) require_slices({2, 5, run}, 2, 2);
}

TEST_CASE("copies that bypass the caches give every cell") {
  const Setting two_threads{.threads = 2, .offsets = {3}};
  constexpr uint32_t kLine = kMinStreamedLine + 5;
  constexpr uint32_t kLines = kStreamedCells / kLine + 1;
  for (const uint32_t step : {1, 2, 3}) {
    REQUIRE_NOTHROW(require_slices({kLines, step * kLine + 1, 1}, kLine, step, two_threads));
  }
  require_slices({1, 2 * kLines, kLine}, kLines, 2, two_threads);
  require_on("broadcast_to", {kLines, 1}, {{"shape", Dims{kLines, kLine}}}, two_threads);
}

TEST_CASE("products of every size up to two register tiles give every cell") {
  for (uint32_t rows = 1; rows <= 2 * kTileRows + 1; ++rows) {
    for (uint32_t columns = 1; columns <= 2 * kWidestTile + 1; ++columns) {
      REQUIRE_NOTHROW(require_products(rows, 5, columns));
    }
  }
}

TEST_CASE("products of every number of terms up to two cache lines give every cell") {
  for (uint32_t terms = 1; terms <= 33; ++terms) {
    for (const uint32_t rows : Dims{1, 2, kDotRows, kTileRows, kFewRows + 1}) {
      REQUIRE_NOTHROW(require_products(rows, terms, 2 * kWidestTile + 9));
    }
  }
}

TEST_CASE("products around each cache block give every cell") {
  // A last part that would be too short takes some of the one before it.
  for (const uint32_t terms : around({kBlockTerms, kBlockTerms * 3 / 2, 2 * kBlockTerms})) {
    for (const uint32_t columns : around({kFewColumns, kBlockColumns, kBlockColumns + kWidestTile,
                                          kWideBlockColumns, kWideBlockColumns + kWidestTile})) {
      REQUIRE_NOTHROW(require_products(kFewRows + 1, terms, columns));
    }
  }
  for (const uint32_t rows :
       around({kPackedAheadRows, kPackedAheadRows + kTileRows, kBlockRows, kBlockRows * 3 / 2})) {
    REQUIRE_NOTHROW(require_products(rows, 5, 19));
  }
  for (const uint32_t columns :
       around({kBlockColumns * kBlockTerms / 64, kWideBlockColumns * kBlockTerms / 64})) {
    REQUIRE_NOTHROW(require_products(kFewRows + 1, 64, columns));
  }
  REQUIRE_NOTHROW(
      require_products(2 * kPackedAheadRows + 1, kBlockTerms + 1, 2 * kWideBlockColumns + 1));
  REQUIRE_NOTHROW(require_products(2 * kBlockRows + 1, kBlockTerms, kWideBlockColumns + 1));
}

TEST_CASE("thin products around each threshold give every cell") {
  for (const uint32_t rows :
       Dims{1, 2, 3, kDotRows, kDotRows + 1, kTileRows, kFewRows, kFewRows + 1}) {
    for (const uint32_t terms : around({kLongTerms, kPageValues})) {
      REQUIRE_NOTHROW(require_products(rows, terms, kWidestTile + 13));
    }
    for (const uint32_t columns : around({kNearValues / kStreamedTerms, kStreamedColumns})) {
      REQUIRE_NOTHROW(require_products(rows, 2 * kStreamedTerms + 1, columns));
    }
  }
  for (uint32_t rows = 1; rows <= 33; ++rows)
    REQUIRE_NOTHROW(require_products(rows, kPageValues, 1));
}

TEST_CASE("a few rows times a matrix that is read in runs give every cell") {
  for (uint32_t columns = 62; columns <= 112; ++columns) {
    const uint32_t terms = columns % 2 == 0 ? kPageValues : kPageValues + 37;
    for (const uint32_t rows : Dims{1, 2 + columns % 3})
      REQUIRE_NOTHROW(require_products(rows, terms, columns));
  }
  for (const uint32_t columns : around({kStreamedMatrix / 32}))
    REQUIRE_NOTHROW(require_products(1, 32, columns));
}

TEST_CASE("lines of every length up to five vectors give every cell at every alignment") {
  for (uint32_t columns = 1; columns <= 81; ++columns) {
    // An odd length puts the rows at all alignments, and the offset moves the others.
    const Setting setting{.offsets = {static_cast<int>(columns / 2 % 16)}};
    REQUIRE_NOTHROW(
        require({{.op = built_in_ops().named("sub"),
                  .inputs = {dense_input({16, columns}, 1), dense_input({columns}, 2)}}},
                setting));
    REQUIRE_NOTHROW(require_lookups({2, 16, columns}, 17));
    REQUIRE_NOTHROW(require_lookups({9, 20, 1}, columns));
  }
}

TEST_CASE("outputs that are written past the caches give every cell") {
  for (const uint32_t line : around({kMinStreamedLine})) {
    const auto rows = static_cast<uint32_t>(kStreamedCells / kMinStreamedLine + 100);
    const Setting setting{.threads = 1, .offsets = {3}};
    // Only the end, which is as good as any part, and far quicker to judge.
    const Window end{.depth = 13, .count = rows * line, .base = rows * line - 8000};
    for (const char* op : {"mul", "matmul"}) {
      REQUIRE_NOTHROW(require({{.op = built_in_ops().named(op),
                                .inputs = {dense_input({rows, 1}, 1), dense_input({1, line}, 2)},
                                .window = end}},
                              setting));
    }
    REQUIRE_NOTHROW(require(
        {{.op = built_in_ops().named("index_select"),
          .inputs = {dense_input({7, line}, 1), {{rows}, Indices{}, Seeded{"uniform", 1, 7}}},
          .arguments = {{"dim", std::int64_t{0}}},
          .window = end}},
        setting));
  }
  for (const char* op : {"index_select_backward", "gather_backward"}) {
    REQUIRE_NOTHROW(require(lookup_of(op, {1, kStreamedCells / 1024, 1025}, 1),
                            {.threads = 3, .offsets = {1}}));
  }
}

TEST_CASE("lookups in slabs that are fetched ahead give every cell") {
  for (const uint32_t size : around({kFetchedSlab / 8})) {
    REQUIRE_NOTHROW(require_lookups({1, size, 8}, 20));
  }
  for (const uint32_t size : around({kFetchedSlab})) {
    REQUIRE_NOTHROW(require(lookup_of("gather", {2, size, 1}, kFetchedSlab / 8), kFenced));
  }
}

TEST_CASE("runs of equal indices of any length and place are summed in order") {
  for_all([](Choices& choices) {
    Indices indices;
    for (std::uint64_t runs = choices.between(1, 6); runs > 0; --runs) {
      const std::uint64_t length = choices.one_in(2) ? 1 : choices.between(1, 3 * kRun);
      indices.insert(indices.end(), length, static_cast<std::int64_t>(choices.below(3)));
    }
    const Dims shape{static_cast<uint32_t>(indices.size())};
    ensure_agreement(
        {.request = {.op = built_in_ops().named("gather_backward"),
                     .inputs = {dense_input(shape, 1), {shape, indices}},
                     .arguments = {{"dim", std::int64_t{0}}, {"input_shape", Dims{3}}}},
         .layout = {.fence = Fence::End},
         .schedule = {.threads = 1}});
  });
}

TEST_CASE("pieces that are bands of columns give every cell on plain threads") {
  for (const int threads : {2, 3, 8}) {
    const Setting setting{.threads = threads, .offsets = {1}};
    REQUIRE_NOTHROW(require_products(1, 300, 2001, setting));
    REQUIRE_NOTHROW(require_products(131, 100, 277, setting));
    // Enough work that each share is cut in three, by columns and by rows.
    REQUIRE_NOTHROW(require_products(301, 500, 1001, setting));
    REQUIRE_NOTHROW(require_products(3001, 500, 101, setting));
    REQUIRE_NOTHROW(require_lookups({1, 40, 1001}, 60, setting));
    REQUIRE_NOTHROW(require_lookups({2, 40, 333}, 90, setting));
    // Windows that cut rows and end in padding, the second so short that it is grouped.
    Case scatter = lookup_of("gather_backward", {1, 1000, 301}, 1000);
    for (const std::uint64_t count : {200000, 117000}) {
      scatter.request.window = {.depth = 17, .count = count, .base = 100001};
      REQUIRE_NOTHROW(require(scatter, setting));
    }
  }
}

/// Whether a bad index is found at each of these places, and none without one.
template <class Entry>
void require_found(std::size_t size, std::span<const std::size_t> places,
                   const std::function<bool(const kernels::Entries&, std::int64_t)>& all_below) {
  using Limits = std::numeric_limits<Entry>;
  std::vector<Entry> indices(size, 6);
  const kernels::Entries view = std::span<const Entry>(indices);
  REQUIRE(all_below(view, 7));
  REQUIRE(all_below(view, UINT32_MAX));
  REQUIRE(!all_below(view, 0));
  for (const std::size_t place : places) {
    for (const Entry bad :
         {Entry{-1}, Entry{7}, Limits::min(), Limits::max(), Entry(Limits::max() / 2 + 1)}) {
      indices[place] = bad;
      REQUIRE(!all_below(view, 7));
      REQUIRE(all_below(view, UINT32_MAX) == (bad >= 0 && std::cmp_less(bad, UINT32_MAX)));
    }
    indices[place] = 0;
  }
}

// A planner takes the best instruction set, so the judge never sees the others.
TEST_CASE("the range check finds a bad index anywhere on every instruction set") {
  for (const std::string_view name : kernels::instruction_sets()) {
    const auto all_below = [&](const kernels::Entries& indices, std::int64_t size) {
      return kernels::internal::all_below(kernels::internal::isa_named(name), indices, size);
    };
    std::vector<std::size_t> places;
    while (places.size() < 70) {
      places.push_back(places.size());
      require_found<std::int32_t>(places.size(), places, all_below);
      require_found<std::int64_t>(places.size(), places, all_below);
    }
  }
}

TEST_CASE("the range check finds a bad index in any share of a long list on plain threads") {
  PlainThreads threads(3);
  CountingExecutor executor(threads);
  const auto all_below = [&](const kernels::Entries& indices, std::int64_t axis_size) {
    return kernels::internal::all_below(indices, axis_size, &executor);
  };
  for (const std::size_t size : around({2 * kIndicesPerCheck, 3 * kIndicesPerCheck})) {
    std::vector<std::size_t> places{0, size - 1};
    for (const std::size_t border : {size / 3, size / 2, size * 2 / 3}) {
      for (const std::size_t line : {border / 16 * 16, border / 16 * 16 + 16}) {
        places.insert(places.end(), {line - 1, line});
      }
    }
    require_found<std::int64_t>(size, places, all_below);
  }
  CHECK(executor.count() > 0);
}

}  // namespace
}  // namespace tensorlaws::testing
