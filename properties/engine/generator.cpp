// The generator reaches what the properties and the docs count on.
#include <algorithm>
#include <cmath>
#include <map>

#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/spec/ops/matmul.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

using Features = std::set<std::string>;

void add_value_features(std::span<const float> values, Features& features) {
  const auto add_if = [&](const char* feature, auto holds) {
    if (std::ranges::any_of(values, holds)) features.insert(feature);
  };
  add_if("NaN", [](float x) { return std::isnan(x); });
  add_if("signalling NaN", [](float x) { return std::isnan(x) && (bits_of(x) & 0x400000U) == 0; });
  add_if("+inf", [](float x) { return x == INFINITY; });
  add_if("-inf", [](float x) { return x == -INFINITY; });
  add_if("subnormal", [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; });
  add_if("-0", [](float x) { return bits_of(x) == kSignBit; });
  add_if("24 bits", [](float x) { return std::isnormal(x) && bits_of(x) % 2 == 1; });
}

void add_index_features(std::span<const std::int64_t> indices, Features& features) {
  if (indices.size() < 8) return;
  const std::size_t distinct = std::set(indices.begin(), indices.end()).size();
  if (distinct == 1 && indices[0] > 0) features.insert("constant index");
  if (distinct > 4 && std::ranges::is_sorted(indices)) features.insert("sorted index");
  if (distinct == indices.size()) features.insert("distinct index");
  if (distinct == 3 && std::ranges::max(indices) > 10) features.insert("colliding index");
}

/// Whether a partial sum vanishes although its terms do not.
bool cancels(const Output& output) {
  if (!output.terms) return false;
  float sum = 0;
  for (const Term& term : output.terms(0)) {
    const float before = sum;
    sum += term.left * term.right.value_or(1);
    if (std::abs(before) >= 0x1p24F && std::abs(sum) < 16) return true;
  }
  return false;
}

void add_features(const Case& drawn, Features& features) {
  const Case test = expanded(drawn);
  const std::string family(test.request.op->signature().family);
  const Specification specified = specify(test.request);
  features.insert(fmt::format("{} {}", test.request.op->name(),
                              specified ? "accepted" : name(specified.error())));
  if (!specified) return;
  const std::uint64_t cells = element_count(specified->front().shape);
  for (const Input& input : test.request.inputs) {
    if (data_size(input) > 1 << 10) continue;
    if (is_float(input.type)) {
      add_value_features(input.values(), features);
    } else {
      add_index_features(input.indices(), features);
    }
    if (data_size(input) == 0) features.insert(family + " zero size");
    if (std::ranges::count(input.shape, UINT32_MAX) > 0) features.insert("largest size");
  }
  if (cells > 0 && cancels(specified->front())) features.insert(family + " cancellation");
  if (cells == 1 << 20) features.insert("at the capacity");
  if (cells > 1 << 20) features.insert("past the capacity");
  if (const auto& window = test.request.window; window && window->base < window->count) {
    if (window->base >> 32U != 0) features.insert("position past 2^32");
    if (window->base % 2 == 1 && window->count < std::min(cells, window->base + window->slots())) {
      features.insert("window cut at both ends");
    }
  }
  if (family == "matmul") {
    features.insert(fmt::format("columns {}", product_plan(test.request)->layout.columns));
  }
}

Features due_features() {
  Features expected{"NaN",
                    "signalling NaN",
                    "+inf",
                    "-inf",
                    "subnormal",
                    "-0",
                    "24 bits",
                    "constant index",
                    "sorted index",
                    "distinct index",
                    "colliding index",
                    "elementwise zero size",
                    "matmul zero size",
                    "lookup zero size",
                    "reduction zero size",
                    "layout zero size",
                    "slice zero size",
                    "reduction cancellation",
                    "matmul cancellation",
                    "lookup cancellation",
                    "largest size",
                    "at the capacity",
                    "past the capacity",
                    "position past 2^32",
                    "window cut at both ends"};
  for (const Op& op : built_in_ops().all()) {
    expected.insert(fmt::format("{} accepted", op->name()));
    for (const Refusal refusal : op->signature().refusals) {
      expected.insert(fmt::format("{} {}", op->name(), name(refusal)));
    }
  }
  for (const int lanes : {4, 8, 16, 32, 64}) {
    for (const int step : {-1, 0, 1}) expected.insert(fmt::format("columns {}", lanes + step));
  }
  return expected;
}

TEST_CASE("the generator reaches every class of value and size and index") {
  // Through RapidCheck, as the properties draw, and as many cases whatever the count is set to.
  constexpr double kCases = 180000;
  Features missing = due_features();
  const auto property = [&](Choices& choices) {
    if (missing.empty()) return;
    Features features;
    add_features(generate(choices), features);
    for (const std::string& feature : features) missing.erase(feature);
  };
  for_all(property, kCases / static_cast<double>(test_count()));
  CHECK(missing == Features{});
}

TEST_CASE(
    "most generated requests are accepted and an uncorrupted one is refused only for its size") {
  int accepted = 0;
  for (int number = 0; number < 2000; ++number) {
    SeededChoices choices(test_seed(), number);
    const Case any = expanded(generate(choices, {.largest = Scale::Medium}));
    accepted += specify(any.request) ? 1 : 0;
    const Case valid =
        expanded(generate(choices, {.largest = Scale::Medium, .corrupted = Frequency::Never}));
    const Specification specified = specify(valid.request);
    if (specified || specified.error() == Refusal::CapacityExceeded) continue;
    FAIL(valid.request.op->name() << ' ' << describe(valid.request));
  }
  CHECK(accepted > 1500);
  CHECK(accepted < 1900);
}

TEST_CASE("small cases have up to 256 cells and sums of up to 16 terms") {
  std::uint64_t most_cells = 0;
  std::uint64_t most_terms = 0;
  for (int number = 0; number < 5000; ++number) {
    SeededChoices choices(test_seed(), number);
    Focus focus = small_cases(built_in_ops().all());
    focus.corrupted = Frequency::Never;
    const Case test = expanded(generate(choices, focus));
    const Specification specified = specify(test.request);
    if (!specified || element_count(specified->front().shape) == 0) continue;
    most_cells = std::max(most_cells, element_count(specified->front().shape));
    most_terms = std::max(most_terms, specified->front().steps_per_cell);
  }
  CHECK(most_cells == 256);
  CHECK(most_terms == 16);
}

TEST_CASE("RapidCheck shrinks the choices of a failure and its case is saved") {
  std::uint64_t last_cells = 0;
  const std::string report = falsify(
      "a planted failure",
      [&](Choices& choices) {
        const Case test = generate(choices, {.ops = std::array{built_in_ops().named("add")}});
        about(test);
        if (data_size(test.request.inputs[0]) < 3) return;
        last_cells = data_size(test.request.inputs[0]);
        falsified("too many cells");
      },
      500.0 / static_cast<double>(test_count()));
  CAPTURE(report);
  CHECK(report.starts_with("too many cells\nreproduce: scripts/test --seed "));
  CHECK(last_cells < 64);
  const std::size_t start = report.find(TENSORLAWS_FAILURES);
  REQUIRE(start != std::string::npos);
  const Path file = report.substr(start, report.find(".json") + 5 - start);
  CHECK(data_size(read_cases(file, built_in_ops()).cases[0].request.inputs[0]) == last_cells);
  std::filesystem::remove(file);
}

TEST_CASE("a property whose hypothesis never holds fails") {
  CHECK(falsify("vacuous", [](Choices& /*choices*/) { given(false); }).contains("too rarely"));
}

}  // namespace
}  // namespace tensorlaws::testing
