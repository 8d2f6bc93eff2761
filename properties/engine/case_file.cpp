// Reading and writing case files.
#include "engine/case/file.h"
#include "engine/generate/data.h"
#include "engine/generate/generate.h"
#include "engine/support/error.h"
#include "engine/tensor/float_bits.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

constexpr std::string_view kClean = R"({"format": 1, "cases": [
{"name": "pick", "op": "gather_backward", "dim": -1, "input_shape": [2],
 "inputs": [{"shape": [2], "values": [1.5, "0x7fc0abcd"]}, {"shape": [2], "entries": [0, 1]}]}]})";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  REQUIRE(result.contains(from));
  for (std::size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size()) {
    result.replace(at, from.size(), to);
  }
  return result;
}

std::string rewritten(std::string_view text) {
  return format_cases(parse_cases(text, built_in_ops()));
}

std::string error_of(std::string_view text) {
  try {
    parse_cases(text, built_in_ops());
  } catch (const UserError& error) {
    return error.what();
  }
  return "no error";
}

std::uint32_t bits_read(std::string_view value) {
  return bits_of(
      parse_cases(replaced(kClean, "1.5", value), built_in_ops()).cases[0].request.values(0)[0]);
}

TEST_CASE("a value is rounded once from its text") {
  // The nearest double of each of the first three is a tie between two floats.
  CHECK(bits_read("7.038531e-26") == 0x15AE43FD);
  CHECK(bits_read("1.000000059604644775390625000001") == 0x3F800001);
  CHECK(bits_read("9007199791611905") == 0x5A000001);
  CHECK(bits_read("1.000000059604644775390625") == 0x3F800000);
  CHECK(bits_read("16777217") == 0x4B800000);
  CHECK(bits_read("0.1") == 0x3DCCCCCD);
  CHECK(bits_read("-0") == 0x80000000);
  CHECK(bits_read("-0.0") == 0x80000000);
  CHECK(bits_read("-1e-60") == 0x80000000);
  CHECK(bits_read("1e-45") == 0x00000001);
  CHECK(bits_read("340282356779733661637539395458142568447") == 0x7F7FFFFF);
  CHECK(bits_read("1e39") == 0x7F800000);
  CHECK(bits_read(R"("-inf")") == 0xFF800000);
  CHECK(bits_read(R"("nan")") == 0x7FC00000);
  CHECK(bits_read(R"("0x7f800001")") == 0x7F800001);
}

TEST_CASE("every value reads back as it was written") {
  const auto property = [](Choices& choices) {
    const float value =
        choices.one_in(2) ? draw_value(choices) : static_cast<float>(choices.below(1 << 30)) / -256;
    CaseFile file = parse_cases(kClean, built_in_ops());
    file.cases[0].request.inputs[0].values()[0] = value;
    ENSURE(bits_of(parse_cases(format_cases(file), built_in_ops()).cases[0].request.values(0)[0]) ==
           bits_of(value));
  };
  for_all(property, 10);
}

TEST_CASE("a generated case reads back with all that it had") {
  const auto property = [](Choices& choices) {
    Declaration target = library_declaration();
    target.strided = true;
    target.rules.order = choices.pick({Order::Exact, Order::Any});
    Case test = generate(choices, {.largest = Scale::Medium, .target = &target});
    if (!test.after.empty() && choices.one_in(2)) test.after.push_back(test.after[0]);
    // Offsets that are all zero are not written to a file.
    std::vector<int>& offsets = test.layout.offsets;
    if (std::ranges::count(offsets, 0) == std::ssize(offsets)) offsets.clear();
    test.name = "quote \" and \\ and \n and \u00e9";
    test.finding = SavedFinding{"kernels", "value", "message", choices.below(9), "origin"};
    test.finding->rules = target.rules;
    test.finding->overrides.add_allowance("tf32");
    about(test);
    const std::string text = format_cases({"note", {test}});
    const Case read = parse_cases(text, built_in_ops()).cases.at(0);
    ENSURE(rewritten(text) == text);
    ENSURE(read.name == test.name && read.request.op == test.request.op &&
           read.request.large == test.request.large);
    ENSURE(describe(read.request) == describe(test.request));
    ENSURE(read.finding.value().rules.order == target.rules.order);
    ENSURE(read.finding.value().overrides == test.finding->overrides);
    ENSURE(read.after.size() == test.after.size());
    ENSURE(read.finding.value().cell == test.finding->cell);
    const auto tied = [](const Case& c) {
      const auto& [splits, threads, twice, callers] = c.schedule;
      const auto& [views, offsets, fence, poison, shared, output_views] = c.layout;
      const auto [depth, count, base] = c.request.window.value_or(Window{.depth = -1});
      return std::tuple(splits, threads, c.layout.offset_of(0), c.layout.offset_of(2), fence,
                        poison, shared, twice, callers, depth, count, base);
    };
    ENSURE(tied(read) == tied(test));
    ENSURE(format_cases({"", {expanded(read)}}) == format_cases({"", {expanded(test)}}));
  };
  for_all(property, 4);
}

TEST_CASE("a file as people save it reads like a clean one") {
  const std::string clean = rewritten(kClean);
  CHECK(rewritten("\xEF\xBB\xBF" + std::string(kClean)) == clean);
  CHECK(rewritten(replaced(kClean, "\n", "\r\n") + "\r\n\r\n") == clean);
  CHECK(rewritten(replaced(kClean, " ", "\t")) == clean);
  CHECK(rewritten(replaced(kClean, "0x7fc0abcd", "0X7FC0ABCD")) == clean);
  CHECK(rewritten(replaced(kClean, "[2]", "[2.0]")) == clean);
  CHECK(rewritten(replaced(kClean, "[0, 1]", "[-0, 1e0]")) == clean);
  CHECK(rewritten(replaced(kClean, "\"dim\": -1", "\"dim\": -1.0")) == clean);
  CHECK(rewritten(replaced(kClean, "\"format\": 1", "\"format\": 1.0")) == clean);
  CHECK(bits_read(R"("NaN")") == 0x7FC00000);
}

TEST_CASE("an invalid request is a readable case however extreme it is") {
  for (const char* index : {"-1", "4294967296", "18446744073709551615", "1e30", "-1e30"}) {
    const Case test =
        parse_cases(replaced(kClean, "[0, 1]", fmt::format("[0, {}]", index)), built_in_ops())
            .cases[0];
    CHECK(specify(test.request).error() == Refusal::OutOfRange);
  }
  for (const char* dim : {"1", "-2", "4294967296", "-4294967297", "1e30"}) {
    const Case test = parse_cases(replaced(kClean, "-1", dim), built_in_ops()).cases[0];
    CHECK(specify(test.request).error() == Refusal::AxisOutOfBounds);
  }
}

TEST_CASE("lists and switches are keys of the case and a size may be -1 but no less") {
  const auto read = [](std::string_view keys) {
    return parse_cases(
               fmt::format(
                   R"({{"format": 1, "cases": [{{{}, "inputs": [{{"shape": [2], "values": [1, 2]}}]}}]}})",
                   keys),
               built_in_ops())
        .cases[0];
  };
  const Case sum = read(R"("op": "sum_dims", "axes": [-1.0], "keepdim": true)");
  CHECK(describe(sum.request) == "input [2], axes [-1], keepdim true");
  const Case far = read(R"("op": "slice", "dim": 0, "start": -1e30, "stop": 1e30, "step": 1e30)");
  CHECK(specify(far.request)->front().shape == Dims{1});
  const Case inferred = read(R"("op": "reshape", "shape": [1, -1])");
  CHECK(specify(inferred.request)->front().shape == Dims{1, 2});
  for (const char* size : {"-2", "4294967296"}) {
    CHECK_THROWS_WITH(
        read(fmt::format(R"("op": "reshape", "shape": [1, {}])", size)),
        "cases[0].shape[1]: expected an axis size from 0 to 4294967295, or -1 to infer it");
  }
}

TEST_CASE("a bad file gets a message with the place and the cause") {
  const auto changed = [](std::string_view from, std::string_view to) {
    return replaced(kClean, from, to);
  };
  const auto with = [&](std::string_view keys) {
    return changed("\"dim\"", fmt::format("{}, \"dim\"", keys));
  };
  const std::vector<std::pair<std::string, std::string_view>> examples{
      {"", "the file is empty"},
      {"\xEF\xBB\xBF \r\n", "the file is empty"},
      {std::string(kClean.substr(0, 50)), "line 2, column 26: the file ends in the middle"},
      {std::string(kClean) + "x", "line 3, column 97: not valid JSON"},
      {std::string(kClean) + '\0' + "x", "is zero; a case file is JSON in UTF-8"},
      {changed("pick", "p\xE9"),
       "line 2, column 13: not valid JSON: invalid string: ill-formed UTF-8"},
      {changed("1.5", "NaN"), "line 3, column 39: a bare NaN is not JSON"},
      {changed("1.5", "nan"), "a bare nan is not JSON"},
      {changed("1.5", "-Infinity"), "a bare Inf is not JSON"},
      {changed("1.5", "1e999"), "line 3, column 43: not valid JSON: number overflow"},
      {"// made by hand\n" + std::string(kClean), "line 1, column 1: JSON has no comments"},
      {"```json\n" + std::string(kClean), "a Markdown code fence"},
      {changed("[0, 1]", "[0, 1, ]"), "no comma after the last item"},
      {"[]", "top level: expected an object, found an array"},
      {R"({"cases": []})", "top level: the key \"format\" is missing"},
      {R"({"format": 1, "cases": []})", "cases: there are no cases"},
      {R"({"new": 0, "format": 3})", "format: format 3 is from a later release"},
      {std::string(100000, '['), "the nesting is deeper than the limit of 16"},
      {with("\"dim\": 0"), "cases[0].dim: the key is repeated"},
      {with("\"dims\": 0"), "cases[0]: unknown key \"dims\""},
      {with("\"scalars\": {}"), "cases[0]: unknown key \"scalars\""},
      {changed("\"dim\": -1, ", ""), "cases[0]: the key \"dim\" is missing (in the case \"pick\")"},
      {changed("gather_backward", "conv"),
       "cases[0].op: unknown op \"conv\"; it must be one of: add"},
      {changed("entries", "values"), "cases[0].inputs[1]: unknown key \"values\""},
      {changed("}]}]}", "}, {}]}]}"), "takes 2 inputs (gradient, index), not 3"},
      {changed("1.5", "null"), "cases[0].inputs[0].values[0]: expected a number"},
      {changed("1.5", "[1.5]"), "values are one flat list"},
      {changed("1.5", "\"1.5\""), "found \"1.5\""},
      {changed("0x7fc0abcd", "0x7fc0abc"), "values[1]: expected a number, \"0x\" and eight hex"},
      {changed("0x7fc0abcd", "0x7fc0abcg"), "values[1]: expected a number, \"0x\" and eight hex"},
      {changed("[0, 1]", "[0, 0.5]"), "entries[1]: expected an integer, found 0.5"},
      {changed("[2],\n", "[4294967296],\n"),
       "input_shape[0]: expected an integer from 0 to 4294967295"},
      {changed("[2],\n", "[-1],\n"), "input_shape[0]: expected an integer from 0 to 4294967295"},
      {replaced(changed("gather", "index_select"), "[0, 1]", "[0]"),
       "inputs[1].shape: this index is a list, so its shape must be [1]"},
      {with(R"("expect": {"refusal": "Nope"})"), "expect.refusal: unknown refusal \"Nope\""},
      {with(R"("expect": {"refusal": "OutOfRange", "shape": []})"),
       "expect: unknown key \"shape\""},
      {with(R"("expect": {"shape": [2], "values": [1]})"), "1 values, but the shape has 2 cells"},
      {with(R"("window": {"depth": 29, "count": 0, "base": 0})"),
       "window.depth: expected an integer"},
      {with(R"("threads": 0)"), "threads: expected an integer from 1 to 64"},
      {with(R"("layout": {"offset": [1, 2]})"), "layout.offset: give one number, or 3"},
      {with(R"("layout": {"poison": "red"})"), "layout.poison: unknown poison \"red\""},
      {with(R"("after": [{"huge": true}])"), "after[0]: an earlier call can have no \"huge\""},
      {changed("\"entries\"", R"("view": {"step": 0}, "entries")"),
       "inputs[1].view.step: expected an integer from 1 to 8"},
      {changed(R"("values": [1.5, "0x7fc0abcd"])", R"("seeded": {"function": "odd", "seed": 0})"),
       "seeded: the key \"bits\" is missing"},
      {with(R"("large": 1)"), "large: expected true or false"},
      {with(R"("layout": {"offset": 1, "fence": "end"})"),
       "layout: give offset or fence, not both"},
      {changed(R"([2], "entries": [0, 1])",
               R"([65536, 65536], "seeded": {"function": "cyclic", "seed": 0, "bound": 1})"),
       "inputs[1]: a seeded tensor has a limit of 2^28 elements"},
      {changed(R"("entries": [0, 1])", R"("seeded": {"function": "dense", "seed": 0, "bound": 1})"),
       "seeded.function: unknown function \"dense\""},
  };
  for (const auto& [text, message] : examples) {
    const std::string error = error_of(text);
    CAPTURE(error, message);
    CHECK(error.contains(message));
  }
}

}  // namespace
}  // namespace tensorlaws::testing
