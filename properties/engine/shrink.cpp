#include "shrink/shrink.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "case/file.h"
#include "generate/generate.h"
#include "judge/specified.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/shell.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

std::string described(const Case& request) {
  return fmt::format("{} {}", request.op->name(), request.op->describe(request));
}

std::uint64_t steps_per_cell(const Case& request) {
  const Specification specified = request.op->specify(request);
  return element_count(specified->shape) == 0 ? 0 : specified->steps_per_cell;
}

TEST_CASE("any product that is long enough shrinks to one dot product") {
  const std::vector<const Op*> ops = ops_of("matmul");
  const auto property = [&](Choices& choices) {
    const Case request = expanded(generate(
        choices,
        {.ops = ops, .smallest = Scale::Medium, .largest = Scale::Large, .spoiled = Often::Never}));
    about(request);
    const auto is_long = [](const Case& candidate) { return steps_per_cell(candidate) >= 37; };
    given(request.op->specify(request) && is_long(request));
    const Case small = shrink(request, is_long);
    ENSURE(described(small) == "matmul [37] @ [37]");
    ENSURE(small.values(0) == Values(37, 0) && !small.window && !small.schedule.splits);
  };
  for_all(property, 0.1);
}

TEST_CASE("any gather of a NaN shrinks to one word") {
  const auto copies_nan = [](const Case& candidate) {
    const Tensor output = Specified(candidate).expectation().value();
    return std::ranges::any_of(output.values, [](float word) { return std::isnan(word); });
  };
  const auto property = [&](Choices& choices) {
    const Case request = expanded(generate(choices, {.ops = std::array{&op_named("gather")},
                                                     .largest = Scale::Medium,
                                                     .spoiled = Often::Never,
                                                     .split = Often::Never}));
    about(request);
    given(request.op->specify(request) && copies_nan(request));
    ENSURE(described(shrink(request, copies_nan)) == "index_select input [1], index [1], dim 0");
  };
  for_all(property, 0.2);
}

TEST_CASE("shrinking offers only cases that a file can hold and the oracle answers alike") {
  const auto property = [](Choices& choices) {
    const Case request = expanded(generate(choices, {.largest = Scale::Small}));
    about(request);
    const std::optional<Refusal> refusal = Specified(request).refusal();
    std::uint64_t offered = 0;
    const Case small = shrink(request, [&](const Case& candidate) {
      ENSURE(Specified(parse_cases(format_cases({"", {candidate}})).cases[0]).refusal() == refusal);
      return ++offered % 3 == 0;
    });
    ENSURE(data_size(small.inputs.front()) + data_size(small.inputs.back()) <=
           data_size(request.inputs.front()) + data_size(request.inputs.back()));
  };
  for_all(property);
}

TEST_CASE("the arguments follow the shapes down to the least output") {
  const std::array ops{"sum_dims", "broadcast_to",    "transpose",     "permute",
                       "reshape",  "narrow_backward", "slice_backward"};
  const auto is_long = [](const Case& candidate) {
    const Dims shape = candidate.op->specify(candidate)->shape;
    return element_count(shape) > 0 && std::ranges::any_of(shape, [](auto n) { return n >= 5; });
  };
  const auto property = [&](Choices& choices) {
    const char* op = choices.pick(ops);
    const Case request = expanded(generate(choices, {.ops = std::array{&op_named(op)},
                                                     .smallest = Scale::Small,
                                                     .largest = Scale::Medium,
                                                     .spoiled = Often::Never,
                                                     .split = Often::Never}));
    about(request);
    given(request.op->specify(request) && is_long(request));
    const Case small = shrink(request, is_long);
    if (element_count(small.op->specify(small)->shape) != 5 || data_size(small.inputs[0]) > 5) {
      falsified(described(small));
    }
  };
  for_all(property, 0.5);
}

TEST_CASE("a plainer op does the same work") {
  std::vector<const Op*> ops;
  for (const char* name :
       {"matmul_backward_left", "matmul_backward_right", "matmul_nt", "matmul_tn", "sum",
        "sum_dims", "transpose", "narrow", "select", "narrow_backward", "select_backward"}) {
    ops.push_back(&op_named(name));
  }
  for_all([&](Choices& choices) {
    const Case request =
        expanded(generate(choices, {.ops = ops, .largest = Scale::Small, .spoiled = Often::Never}));
    about(request);
    const Specified before(request);
    given(!before.refusal() && before.cells() > 0);
    const Case plainer = request.op->as_plainer_op(request).value();
    const Specified after(plainer);
    ENSURE(after.cells() == before.cells());
    for (std::uint64_t slot = 0; slot < before.cells(); ++slot) {
      ENSURE(before.same(slot, before.word(slot), after.word(slot)));
    }
  });
}

TEST_CASE("a window at the end of a vast output follows the cuts") {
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
