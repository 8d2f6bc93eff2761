#include "engine/shrink/shrink.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/judge/specified.h"
#include "engine/shrink/tied_axes.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/shell.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

std::string described(const Case& test) {
  return fmt::format("{} {}", test.request.op->name(), describe(test.request));
}

std::uint64_t steps_per_cell(const Case& test) {
  const Specification specified = specify(test.request);
  return element_count(specified->front().shape) == 0 ? 0 : specified->front().steps_per_cell;
}

TEST_CASE("any product that is long enough shrinks to one dot product") {
  const std::vector<Op> ops = built_in_ops().family("matmul");
  const auto property = [&](Choices& choices) {
    const Case test = expanded(generate(choices, {.ops = ops,
                                                  .smallest = Scale::Medium,
                                                  .largest = Scale::Large,
                                                  .corrupted = Frequency::Never}));
    about(test);
    const auto is_long = [](const Case& candidate) { return steps_per_cell(candidate) >= 37; };
    given(specify(test.request) && is_long(test));
    const Case small = shrink(test, built_in_shapes(), is_long);
    ENSURE(described(small) == "matmul [37] @ [37]");
    ENSURE(std::ranges::equal(small.request.values(0), Values(37, 0)) && !small.request.window &&
           !small.schedule.splits);
  };
  for_all(property, 0.1);
}

TEST_CASE("any gather of a NaN shrinks to one value") {
  const auto copies_nan = [](const Case& candidate) {
    const Tensor output = Specified(candidate.request).expectation().value().front();
    return std::ranges::any_of(output.values(), [](float value) { return std::isnan(value); });
  };
  const auto property = [&](Choices& choices) {
    const Case test = expanded(generate(choices, {.ops = std::array{built_in_ops().named("gather")},
                                                  .largest = Scale::Medium,
                                                  .corrupted = Frequency::Never,
                                                  .split = Frequency::Never}));
    about(test);
    given(specify(test.request) && copies_nan(test));
    ENSURE(described(shrink(test, built_in_shapes(), copies_nan)) ==
           "index_select input [1], index [1], dim 0");
  };
  for_all(property, 0.2);
}

TEST_CASE("shrinking offers only cases that a file can hold and the oracle answers alike") {
  const auto property = [](Choices& choices) {
    const Case test = expanded(generate(choices, {.largest = Scale::Small}));
    about(test);
    const std::optional<Refusal> refusal = Specified(test.request).refusal();
    std::uint64_t offered = 0;
    const Case small = shrink(test, built_in_shapes(), [&](const Case& candidate) {
      ENSURE(
          Specified(parse_cases(format_cases({"", {candidate}}), built_in_ops()).cases[0].request)
              .refusal() == refusal);
      return ++offered % 3 == 0;
    });
    const auto zeros_of = [](const Case& one) {
      std::ptrdiff_t zeros = 0;
      for (const Dims* shape : all_shapes(one.request)) zeros += std::ranges::count(*shape, 0U);
      return zeros;
    };
    const auto size_of_data = [](const Case& one) {
      return data_size(one.request.inputs.front()) + data_size(one.request.inputs.back());
    };
    // Only a case that had an empty axis may grow.
    ENSURE(zeros_of(test) > 0 || size_of_data(small) <= size_of_data(test));
    ENSURE(zeros_of(test) > 0 || zeros_of(small) == 0 ||
           (!refusal && cell_count(*specify(test.request)) == 0));
  };
  for_all(property);
}

TEST_CASE("the arguments follow the shapes down to the smallest output") {
  const std::array ops{"sum_dims", "broadcast_to",    "transpose",     "permute",
                       "reshape",  "narrow_backward", "slice_backward"};
  const auto is_long = [](const Case& candidate) {
    const Dims shape = specify(candidate.request)->front().shape;
    return element_count(shape) > 0 && std::ranges::any_of(shape, [](auto n) { return n >= 5; });
  };
  const auto property = [&](Choices& choices) {
    const char* op = choices.pick(ops);
    const Case test = expanded(generate(choices, {.ops = std::array{built_in_ops().named(op)},
                                                  .smallest = Scale::Small,
                                                  .largest = Scale::Medium,
                                                  .corrupted = Frequency::Never,
                                                  .split = Frequency::Never}));
    about(test);
    given(specify(test.request) && is_long(test));
    const Case small = shrink(test, built_in_shapes(), is_long);
    if (element_count(specify(small.request)->front().shape) != 5 ||
        data_size(small.request.inputs[0]) > 5) {
      falsified(described(small));
    }
  };
  for_all(property, 0.5);
}

TEST_CASE("a simpler op does the same work") {
  std::vector<Op> ops;
  for (const char* name :
       {"matmul_backward_left", "matmul_backward_right", "matmul_nt", "matmul_tn", "sum",
        "sum_dims", "transpose", "narrow", "select", "narrow_backward", "select_backward"}) {
    ops.push_back(built_in_ops().named(name));
  }
  for_all([&](Choices& choices) {
    const Case test = expanded(
        generate(choices, {.ops = ops, .largest = Scale::Small, .corrupted = Frequency::Never}));
    about(test);
    const Specified before(test.request);
    given(!before.refusal() && before.output().cells() > 0);
    const Case simpler = built_in_shapes().simpler_op(test).value();
    const Specified after(simpler.request);
    ENSURE(after.output().cells() == before.output().cells());
    for (std::uint64_t slot = 0; slot < before.output().cells(); ++slot) {
      ENSURE(before.output().same(slot, before.output().value(slot), after.output().value(slot)));
    }
  });
}

/// What a product of [m,k] by [k,n] shrinks to, if it fails where `fails` says.
std::string shrunk_product(
    const Dims& sizes,
    const std::function<bool(std::uint64_t, std::uint64_t, std::uint64_t)>& fails) {
  const Op& op = built_in_ops().named("matmul");
  const Case test{
      {op, {dense_input({sizes[0], sizes[1]}, 1), dense_input({sizes[1], sizes[2]}, 2)}, {}, true}};
  return describe(shrink(test, built_in_shapes(), [&](const Case& candidate) {
                    const Dims now = op->dimensions(candidate.request);
                    return fails(now[1], now[2], now[3]);
                  }).request);
}

TEST_CASE("tied dimensions shrink together") {
  CHECK(shrunk_product({96, 192, 5}, [](auto m, auto k, auto /*n*/) {
          return m >= 3 && k == 2 * m;
        }) == "[3,6] @ [6]");
  CHECK(shrunk_product({200, 3, 201}, [](auto m, auto /*k*/, auto n) {
          return m >= 9 && n == m + 1;
        }) == "[9,1] @ [1,10]");
  CHECK(shrunk_product({70, 70, 70}, [](auto m, auto k, auto n) {
          return m >= 5 && m == k && k == n;
        }) == "[5,5] @ [5,5]");
}

TEST_CASE("a long dimension is traded for a short one") {
  for (const auto& [fault, inputs, most] :
       std::initializer_list<std::tuple<const char*, const char*, std::uint64_t>>{
           {"row-by-reciprocal", R"("op": "add", "inputs": [{"shape": [], "values": [1]},
              {"shape": [4, 98330], "seeded": {"function": "dense", "seed": 2}}])",
            6000},
           {"doubling-loses-phase", R"("op": "broadcast_to", "shape": [20, 1026],
              "inputs": [{"shape": [1026], "seeded": {"function": "dense", "seed": 2}}])",
            6}}) {
    const Shell shell;
    shell.write("in.json", fmt::format(R"({{"format": 1, "cases": [{{{}}}]}})", inputs));
    const std::string text =
        shell.expect(1, fmt::format("tensorlaws shrink in.json --target fault:{}", fault)).out;
    const Case small = parse_cases(text, built_in_ops()).cases.front();
    std::uint64_t elements = 0;
    for (const Input& input : small.request.inputs) elements += data_size(input);
    CAPTURE(fault);
    CHECK(elements <= most);
  }
}

TEST_CASE("an input that stays too large to list stays seeded") {
  const Case test{{built_in_ops().named("sum"),
                   {{DType::Float32, {3, 3 << 20}, Seeded{"dense", 1}}},
                   {},
                   true}};
  const Case small = shrink(test, built_in_shapes(), [](const Case& candidate) {
    return data_size(candidate.request.inputs[0]) > 5 << 20;
  });
  CHECK(small.request.inputs[0].seeded);
  CHECK(data_size(small.request.inputs[0]) < 6 << 20);
}

TEST_CASE("a window at the end of a very large output follows the cuts") {
  const Shell shell;
  shell.write("in.json", R"({"format": 1, "cases": [{"op": "matmul", "large": true,
      "window": {"depth": 0, "count": 67125249, "base": 67125248},
      "inputs": [{"shape": [8193, 1], "seeded": {"function": "dense", "seed": 1}},
                 {"shape": [1, 8193], "seeded": {"function": "dense", "seed": 2}}]}]})");
  CHECK(shell.expect(1, "tensorlaws shrink in.json --target fault:corner-tile-panel")
            .err.contains("[7,1] @ [1,17]"));
}

}  // namespace
}  // namespace tensorlaws::testing
