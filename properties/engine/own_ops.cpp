// The engine takes specifications that are not its own, with any number of inputs and outputs.
#include <fmt/format.h>

#include <set>

#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/generate/order_proof.h"
#include "engine/run/check.h"
#include "engine/run/replay.h"
#include "engine/run/report/explain.h"
#include "engine/run/report/report.h"
#include "engine/shrink/shrink.h"
#include "engine/support/error.h"
#include "engine/target/kernels_target.h"
#include "testing/catch.h"
#include "testing/own_op.h"
#include "testing/property.h"
#include "testing/shell.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

RunSettings settings_for_own(const std::string& mistake) {
  RunSettings settings{.worker = {.target = mistake, .ops = &own_ops()}, .shapes = &own_shapes()};
  settings.declaration = ask_declaration(settings.worker);
  return settings;
}

Summary check_own(const std::string& mistake, const Shell& shell) {
  return check(
      {.ops = {own_ops().named(kOwnOp)}, .cases = 400, .small = true, .out = shell.path("out")},
      settings_for_own(mistake));
}

Summary replay_own(const std::string& mistake, const Path& file) {
  return replay({file}, settings_for_own(mistake), [](const Path&) { return std::nullopt; });
}

/// The sum of all inputs' elements, which must have one shape. It may have no input.
class AddAll : public Spec {
 public:
  explicit AddAll(std::size_t inputs, Sums sums = Sums::Nothing)
      : Spec({.name = "add_all",
              .inputs = std::vector<InputSlot>(inputs, {"input"}),
              .sums = sums}) {}

  Specification specify(const Request& request) const override {
    const Dims& shape = operand_shape(request);
    for (const Input& input : request.inputs) {
      if (input.shape != shape) return std::unexpected(Refusal::IncompatibleBroadcast);
    }
    return one_output({.shape = shape, .values = cell_by_cell([&request](std::uint64_t at) {
                                         float sum = 0;
                                         for (const Input& input : request.inputs)
                                           sum += input.values()[at];
                                         return sum;
                                       })});
  }
};

/// Forgets the inputs from `most_inputs` on.
class AddsInputs : public Target {
 public:
  AddsInputs(const Op& op, std::size_t most_inputs)
      : Target(Declaration{.ops = {op}}), most_inputs_(most_inputs) {}

  Answer run(const Call& call) const override {
    std::ranges::fill(call.output(), 0.0F);
    for (const Buffer& input : call.inputs.first(std::min(call.inputs.size(), most_inputs_))) {
      std::ranges::transform(call.output(), input.values(), call.output().begin(), std::plus());
    }
    return call.output_shapes();
  }

 private:
  std::size_t most_inputs_;
};

TEST_CASE("correct kernels of an op with two outputs pass and some of its cells are undecided") {
  for (const char* variety : {"none", "fused"}) {
    const Shell shell;
    const Summary summary = check_own(variety, shell);
    INFO(format_text(summary));
    CHECK(summary.findings.empty());
    CHECK(summary.tally.cases > 350);
    CHECK(summary.tally.refused > 0);
    CHECK(summary.tally.undecided > 0);
    CHECK(summary.tally.undecided < summary.tally.cells / 4);
  }
}

TEST_CASE("a fault in either of two outputs is found and shrunk and saved and replayed") {
  const std::vector<std::pair<std::string, std::vector<std::string>>> faults{
      {"coarse", {"a [1], b [1], c [1]", "cell [0] of result is", "and the rules admit"}},
      {"last-of-equals",
       {"a [2], b [2], c [2]", "cell [] of position is 1; the specification gives 0"}},
      {"unwritten", {",1]  target", "of position was not written"}},
      {"writes-past", {"position 1 of position was written, 1 element past the end of its 1"}},
      {"flat",
       {"the target gives the shapes [1,1,1,1,1,1,1,1] and",
        "the specification gives the shapes [1,1,1,1,1,1,1,1,1] and"}}};
  for (const auto& [mistake, parts] : faults) {
    const Shell shell;
    const Summary summary = check_own(mistake, shell);
    const std::string text = format_text(summary);
    CAPTURE(mistake, text);
    REQUIRE(!summary.findings.empty());
    for (const std::string& part : parts) CHECK(text.contains(part));
    const Path& file = summary.findings.front().file;
    CHECK(replay_own(mistake, file).findings.size() == 1);
    const Summary fixed = replay_own("none", file);
    CHECK((fixed.findings.empty() && fixed.errors.empty() && fixed.tally.cases == 1));
  }
}

TEST_CASE("a file holds a tensor for each output and is held to their types") {
  const auto file_with = [](std::string_view more) {
    const char* input = R"({"shape": [2], "values": [1, 2]})";
    return parse_cases(fmt::format(R"({{"format": 1, "cases": [{{"op": "{0}", {1},
        "inputs": [{2}, {2}, {2}]}}]}})",
                                   kOwnOp, more, input),
                       own_ops());
  };
  const auto verdict_with = [&](std::string_view more) {
    const std::unique_ptr<Target> target = make_own_target("none");
    LocalRunner runner(*target);
    const CaseFile again = parse_cases(format_cases(file_with(more)), own_ops());
    const std::optional<Finding> finding = judge(again.cases[0], runner).finding;
    return finding ? finding->lines.front() : "nothing";
  };
  const auto expecting = [&](std::string_view second) {
    return verdict_with(fmt::format(R"("expect": [{{"shape": [2], "values": [2, 6]}}{}])", second));
  };
  CHECK(expecting(R"(, {"shape": [], "entries": [1]})") == "nothing");
  CHECK(expecting(R"(, {"shape": [], "entries": [0]})") ==
        "the file expects cell [] of position to be 0; the specification gives 1");
  CHECK(expecting(R"(, {"shape": [1], "entries": [1]})")
            .starts_with("the file expects the shapes [2] and [1];"));
  CHECK_THROWS_AS(expecting(R"(, {"shape": [], "values": [1]})"), UserError);
  CHECK_THROWS_AS(expecting(R"(, {"shape": [], "entries": [4294967297]})"), UserError);
  CHECK_THROWS_AS(expecting(""), UserError);
  CHECK(verdict_with(R"("layout": {"offset": [1, 2, 3, 4, 5]})") == "nothing");
  CHECK_THROWS_AS(verdict_with(R"("window": {"depth": 0, "count": 1, "base": 0})"), UserError);
  CHECK(
      explain(file_with(R"("finding": {"target": "t", "kind": "value", "output": 1})").cases[0], {})
          .ends_with("cell [] of [] is 1\n"));
  CHECK_THROWS_AS(file_with(R"("finding": {"target": "t", "kind": "value", "output": 2})"),
                  UserError);
  CHECK_THROWS_AS(parse_cases(format_cases(file_with(R"("name": "")")), built_in_ops()), UserError);
}

TEST_CASE("every pair of three inputs is shared and every input gets a view") {
  const std::unique_ptr<Target> target = make_own_target("none");
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  std::set<std::size_t> viewed;
  for (std::uint64_t number = 0; number < 1000; ++number) {
    const Case test = expanded(generate(test_seed(), number,
                                        {.ops = target->declaration().ops,
                                         .shapes = &own_shapes(),
                                         .smallest = Scale::Small,
                                         .largest = Scale::Small,
                                         .target = &target->declaration()}));
    for (const auto& [input, view] : test.layout.views) viewed.insert(input);
    const std::vector<Input>& inputs = test.request.inputs;
    for (const auto& [one, other] : {std::pair(0, 1), {0, 2}, {1, 2}}) {
      if (test.layout.shared && inputs[one].bytes == inputs[other].bytes) pairs.emplace(one, other);
    }
  }
  CHECK(pairs.size() == 3);
  CHECK(viewed.size() == 3);
}

TEST_CASE("the factors of an order-proof product share the bits of a float whatever their number") {
  std::set<std::size_t> widest;
  for_all([&](Choices& choices) {
    const std::size_t factors = choices.between(2, 4);
    Request request{std::make_shared<AddAll>(factors, Sums::Products),
                    std::vector(factors, dense_input({1}, 1))};
    make_order_proof(choices, {}, {}, request);
    int bits = 0;
    for (std::size_t at = 0; at < factors; ++at) {
      const int own = request.inputs[at].seeded.value().bits;
      bits += own > 1 ? own : 0;
      if (own > 12) widest.insert(at);
    }
    ENSURE(bits >= 24 && bits <= 25);
  });
  CHECK(widest.size() == 4);
}

TEST_CASE("a case brings a specification that is in no catalogue and has forty inputs") {
  constexpr std::size_t kInputs = 40;
  const Case test{
      {std::make_shared<AddAll>(kInputs), std::vector(kInputs, dense_input({3, 3, 3}, 1))}};
  const auto fails_with = [&](std::size_t most_inputs) {
    return [most_inputs](const Case& candidate) {
      const AddsInputs target(candidate.request.op, most_inputs);
      LocalRunner runner(target);
      return judge(candidate, runner).finding.has_value();
    };
  };
  CHECK(!fails_with(kInputs)(test));
  REQUIRE(fails_with(kInputs - 1)(test));
  const Request small = shrink(test, ShapeGenerators(), fails_with(kInputs - 1)).request;
  CHECK(small.inputs.front().shape.empty());
  CHECK(small.values(0)[0] == 0);
  CHECK(small.values(kInputs - 1)[0] == 1);

  const KernelsTarget kernels;
  LocalRunner runner(kernels);
  CHECK(judge(test, runner).skip == Skip::Op);
}

TEST_CASE("an op without inputs is generated and written and judged") {
  Catalogue ops;
  ops.add(std::make_shared<AddAll>(0));
  ShapeGenerators shapes;
  CHECK_THROWS_AS(generate(1, 0, {.ops = ops.all(), .shapes = &shapes}), UserError);
  shapes.add("add_all", {[](Sizes& /*sizes*/) { return Draft{}; }});
  const AddsInputs target(ops.named("add_all"), 0);
  LocalRunner runner(target);
  for_all([&](Choices& choices) {
    const Case drawn =
        generate(choices, {.ops = ops.all(), .shapes = &shapes, .target = &target.declaration()});
    const Verdict verdict = judge(parse_cases(format_cases({"", {drawn}}), ops).cases[0], runner);
    ENSURE(!verdict.finding && verdict.cells == 1);
  });
}

}  // namespace
}  // namespace tensorlaws::testing
