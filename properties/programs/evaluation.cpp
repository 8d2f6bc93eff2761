// The two evaluations of a program agree with each other, and with the built-in ops.
#include <nlohmann/json.hpp>

#include "engine/case/file.h"
#include "engine/generate/data.h"
#include "engine/generate/program_values.h"
#include "engine/judge/specified.h"
#include "engine/spec/program/contract.h"
#include "engine/spec/program/intervals.h"
#include "engine/spec/program/points.h"
#include "engine/spec/program/views.h"
#include "engine/support/error.h"
#include "programs/building.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

/// A built-in op on two matrices, and the same as a program.
std::pair<Request, Request> draw_op_and_program(Choices& choices) {
  using enum Primitive;
  const auto [name, op] = choices.pick<std::pair<const char*, Primitive>>({{"add", Add},
                                                                           {"sub", Subtract},
                                                                           {"mul", Multiply},
                                                                           {"divide", Divide},
                                                                           {"negate_left", Negate},
                                                                           {"exp_left", Exp},
                                                                           {"log_left", Log},
                                                                           {"matmul", Matmul},
                                                                           {"sum_dims", Sum}});
  const DType type =
      choices.pick({DType::Float32, DType::Float32, DType::Float16, DType::BFloat16});
  const auto size = [&] { return static_cast<std::uint32_t>(choices.between(1, 9)); };
  const Dims left{size(), size(), size()};
  const Dims right = op == Matmul ? Dims{left[0], left[2], size()} : left;
  Request built_in{.op = built_in_ops().named(name), .out_type = type};
  ProgramBuilder program;
  for (const Dims& shape : op == Sum ? Shapes{left} : Shapes{left, right}) {
    built_in.inputs.push_back(draw_values(choices, shape, draw_value_class(choices), type));
    program.input(type, shape);
  }
  if (op == Sum) built_in.arguments = {{"axes", Integers{2}}, {"keepdim", false}};
  program.apply(op, op == Matmul || (op >= Add && op <= Divide) ? std::vector<std::size_t>{0, 1}
                                                                : std::vector<std::size_t>{0});
  std::pair both(expanded(std::move(built_in)), program.request());
  both.second.inputs = both.first.inputs;
  return both;
}

TEST_CASE("a program of one built-in op gives that op's bits") {
  for_all(
      [](Choices& choices) {
        const auto [built_in, program] = draw_op_and_program(choices);
        about({program});
        const Specified proved(built_in);
        const Specified ours(program);
        ENSURE(proved.output().shape() == ours.output().shape());
        for (std::uint64_t cell = 0; cell < proved.slots(); ++cell) {
          ENSURE(ours.output().same(cell, proved.output().value(cell), ours.output().value(cell)));
          ENSURE(ours.output().rule(cell, proved.output().value(cell),
                                    {.precision = StepPrecision::Strict}) != Ruling::Wrong);
        }
      },
      4);
}

TEST_CASE("the intervals of a program hold its exact result and its true one") {
  std::uint64_t cells = 0;
  std::uint64_t decided = 0;
  for_all(
      [&](Choices& choices) {
        const Request request = draw_program_request(choices);
        about({request});
        const Specified specified(request);
        const Rules rules{.precision = choices.pick({StepPrecision::Mixed, StepPrecision::Strict})};
        const auto truth =
            evaluate_points(*request.program, request.inputs, {.in_float64 = true}).front();
        const DType type = specified.output().spec().type;
        for (std::uint64_t cell = 0; cell < specified.slots(); ++cell, ++cells) {
          const Admitted admitted = specified.output().admitted(cell, rules);
          const Ruling ruling = admitted.rule(specified.output().value(cell));
          ENSURE(ruling != Ruling::Wrong);
          ENSURE(admitted.rule(rounded(type, static_cast<float>((*truth)[cell]))) != Ruling::Wrong);
          decided += ruling == Ruling::Right ? 1 : 0;
        }
      },
      20);
  CHECK(2 * decided > cells);
}

TEST_CASE("mixed precision admits a rounding of every result to the narrow type") {
  for_all(
      [](Choices& choices) {
        const Request request = draw_program_request(choices);
        about({request});
        const auto narrow = evaluate_points(*request.program, request.inputs,
                                            {.results = narrowest_half(*request.program)});
        const Specified specified(request);
        const DType type = specified.output().spec().type;
        for (std::uint64_t cell = 0; cell < specified.slots(); ++cell)
          ENSURE(specified.output().rule(cell,
                                         rounded(type, static_cast<float>((*narrow.front())[cell])),
                                         {}) != Ruling::Wrong);
      },
      10);
}

/// A product with a view of an input. With `copied`, the view goes through a step of its own.
Request product_with_weights(const Dims& sizes, const Strides& strides, DType type, bool copied) {
  using enum Primitive;
  const auto [batch, rows, terms, columns] = std::tuple(sizes[0], sizes[1], sizes[2], sizes[3]);
  ProgramBuilder program;
  const std::size_t left = program.input(type, {batch, rows, terms});
  const std::size_t base = program.input(type, {batch * terms * columns + 3});
  program.add({AsStrided, {base}, type, {batch, 1, terms, columns}, strides, 3});
  program.apply(Cast, {program.last()}, DType::Float32);
  program.add({AsStrided,
               {program.last()},
               DType::Float32,
               {batch, terms, columns},
               contiguous_strides({batch, terms, columns})});
  if (copied) program.apply(Maximum, {program.last(), program.last()});
  program.apply(Matmul, {left, program.last()});
  return program.request();
}

TEST_CASE("weights that are read where they lie give the same product as a copy of them") {
  for_all([](Choices& choices) {
    const Dims sizes{choices.pick({1U, 2U}), choices.pick({1U, 3U}), choices.pick({1U, 5U, 35U}),
                     choices.pick({1U, 7U, 72U, 150U})};
    const std::int64_t terms = sizes[2];
    const std::int64_t columns = sizes[3];
    const auto strides = choices.pick<Strides>(
        {{terms * columns, 9, columns, 1}, {terms * columns, 0, 1, terms}, {0, 0, 1, terms}});
    const DType type = choices.pick({DType::Float32, DType::BFloat16});
    Request request = product_with_weights(sizes, strides, type, false);
    draw_program_values(choices, {}, request);
    const Program& direct = *request.program;
    const Program copying = *product_with_weights(sizes, strides, type, true).program;
    ENSURE(!evaluated_steps(direct)[1] && evaluated_steps(copying)[1]);
    const auto same_bits = [](const auto& one, const auto& other) {
      return std::ranges::equal(std::as_bytes(std::span(*one.front())),
                                std::as_bytes(std::span(*other.front())));
    };
    ENSURE(same_bits(evaluate_points(direct, request.inputs),
                     evaluate_points(copying, request.inputs)));
    ENSURE(same_bits(evaluate_intervals(direct, request.inputs, {}),
                     evaluate_intervals(copying, request.inputs, {})));
  });
}

Request on_values(const ProgramBuilder& program, const std::vector<Values>& inputs) {
  Request request = program.request();
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    request.inputs[input].resize(inputs[input].size());
    for (std::size_t at = 0; at < inputs[input].size(); ++at)
      request.inputs[input].elements().set_value(at, inputs[input][at]);
  }
  return request;
}

Ruling ruling_on_first_cell(const Request& request, float value, const Rules& rules = {}) {
  return Specified(request).output().rule(0, rounded(request.out_type, value), rules);
}

TEST_CASE(
    "only mixed precision admits a truncating store and neither admits a narrow running sum") {
  const Rules strict{.precision = StepPrecision::Strict};
  ProgramBuilder program;
  program.apply(Primitive::Sum, {program.input(DType::BFloat16, {2})});
  const Request nearly_up = on_values(program, {{256, 1.75}});
  CHECK(ruling_on_first_cell(nearly_up, 258, strict) == Ruling::Right);
  CHECK(ruling_on_first_cell(nearly_up, 256, strict) == Ruling::Wrong);
  CHECK(ruling_on_first_cell(nearly_up, 256) == Ruling::Right);

  ProgramBuilder longer;
  longer.apply(Primitive::Sum, {longer.input(DType::BFloat16, {300})});
  const Request ones = on_values(longer, {Values(300, 1)});
  Rules allowing;
  allowing.allow(Allowance::NarrowAccumulator);
  CHECK(ruling_on_first_cell(ones, 256) == Ruling::Wrong);
  CHECK(ruling_on_first_cell(ones, 256, allowing) != Ruling::Wrong);
}

TEST_CASE("a cell is undecided where its program may give NaN or its interval is wide") {
  ProgramBuilder program;
  const std::size_t left = program.input(DType::Float32, {1});
  const std::size_t right = program.input(DType::Float32, {1});
  program.apply(Primitive::Subtract, {left, right});
  CHECK(ruling_on_first_cell(on_values(program, {{3}, {1}}), 2) == Ruling::Right);
  CHECK(ruling_on_first_cell(on_values(program, {{3}, {3}}), 0) == Ruling::Undecided);
  CHECK(ruling_on_first_cell(on_values(program, {{3}, {3}}), 1e-4F) == Ruling::Wrong);
  program.apply(Primitive::Divide, {left, program.last()});
  CHECK(ruling_on_first_cell(on_values(program, {{3}, {3}}), 7) == Ruling::Undecided);
  CHECK(ruling_on_first_cell(on_values(program, {{3}, {1}}), NAN) == Ruling::Wrong);
}

TEST_CASE("a computed operand of a float16 product may overflow") {
  ProgramBuilder program;
  const std::size_t large = program.input(DType::Float16, {1, 1, 1});
  const std::size_t small = program.input(DType::Float16, {1, 1, 1});
  const std::size_t square = program.apply(Primitive::Multiply, {large, large}, DType::Float32);
  program.apply(Primitive::Matmul, {square, small}, DType::Float16);
  CHECK(ruling_on_first_cell(on_values(program, {{512}, {0.125}}), INFINITY) == Ruling::Undecided);
  CHECK(ruling_on_first_cell(on_values(program, {{128}, {0.125}}), INFINITY) == Ruling::Wrong);
}

TEST_CASE("a product of three may underflow in another order") {
  ProgramBuilder program;
  for (int input = 0; input < 3; ++input) program.input(DType::Float32, {1});
  program.apply(Primitive::Multiply, {program.apply(Primitive::Multiply, {0, 1}), 2});
  const Request request = on_values(program, {{80}, {0x1.8p-100F}, {0x1p-49F}});
  // The last two give one and a half of the least subnormal, which is rounded to two.
  CHECK(ruling_on_first_cell(request, 80 * 0x1p-148F) == Ruling::Right);
  CHECK(ruling_on_first_cell(request, 0x1p-100F) == Ruling::Wrong);
}

TEST_CASE("a softmax may subtract a rounded log-sum-exp") {
  ProgramBuilder program;
  program.apply(Primitive::Softmax, {program.input(DType::Float32, {2})});
  // The log-sum-exp of the first pair rounds to its maximum. That of the second does not.
  CHECK(ruling_on_first_cell(on_values(program, {{16384, 16376}}), 1) == Ruling::Right);
  CHECK(ruling_on_first_cell(on_values(program, {{16, 8}}), 1) == Ruling::Wrong);
}

TEST_CASE("a step inside a softmax's exponential may underflow") {
  ProgramBuilder program;
  program.apply(Primitive::Softmax, {program.input(DType::Float32, {2})});
  // The true share is 5.93e-38.
  const auto request = on_values(program, {{0, 85.71875}});
  CHECK(ruling_on_first_cell(request, 4.7e-38F) == Ruling::Right);
  CHECK(ruling_on_first_cell(request, 1e-34F) == Ruling::Wrong);
}

TEST_CASE("mixed precision lets a log-softmax round each logit less the maximum") {
  using enum Primitive;
  ProgramBuilder program;
  const std::size_t logits = program.input(DType::BFloat16, {3});
  program.apply(Exp, {program.apply(Subtract, {logits, program.apply(LogSumExp, {logits})})});
  // The true logarithm is -33.695. But -33.625 rounds to -33.5, and stays there.
  const Request request = on_values(program, {{-32, 1.625, -1}});
  CHECK(ruling_on_first_cell(request, std::exp(-33.5F)) == Ruling::Right);
  CHECK(ruling_on_first_cell(request, std::exp(-33.25F)) == Ruling::Wrong);
  CHECK(ruling_on_first_cell(request, std::exp(-33.5F), {.precision = StepPrecision::Strict}) ==
        Ruling::Wrong);
}

TEST_CASE("a program is read back from a case file as it was written") {
  for_all([](Choices& choices) {
    const Request request = draw_program_request(choices);
    const std::string text = format_cases({.cases = {{request}}});
    const CaseFile again = parse_cases(text, nameable_ops());
    ENSURE(format_cases(again) == text);
    const auto bytes_of = [](const Request& one) {
      return Specified(one).expectation()->front().bytes;
    };
    ENSURE(bytes_of(again.cases.front().request) == bytes_of(request));
  });
}

TEST_CASE("a damaged program is refused or runs within its memory") {
  std::uint64_t refused = 0;
  std::uint64_t ran = 0;
  for_all(
      [&](Choices& choices) {
        nlohmann::json file =
            nlohmann::json::parse(format_cases({.cases = {{draw_program_request(choices)}}}));
        nlohmann::json& steps = file["cases"][0]["program"]["steps"];
        nlohmann::json& step = steps[choices.below(steps.size())];
        const auto number =
            choices.pick<std::int64_t>({0, 1, 2, 3, 7, -1, 1 << 30, INT64_MAX, INT64_MIN});
        const std::string key =
            choices.pick({"op", "op", "dtype", "of", "shape", "strides", "offset"});
        if (key == "op" || key == "dtype") {
          step[key] = key == "op" ? choices.pick(primitive_names()) : choices.pick(kDTypes).name;
        } else if (key == "offset") {
          step[key] = number;
        } else {
          step[key][choices.below(step[key].size() + 1)] = number;
        }
        try {
          const Request request = parse_cases(file.dump(), nameable_ops()).cases.front().request;
          const std::size_t cells =
              evaluate_points(*request.program, request.inputs).front()->size();
          ENSURE(evaluate_intervals(*request.program, request.inputs, {}).front()->size() == cells);
          ++ran;
        } catch (const UserError&) {
          ++refused;
        }
      },
      8);
  CHECK(refused > 0);
  CHECK(ran > 0);
}

TEST_CASE("a program past a limit is refused before it runs") {
  const auto error_of = [](std::string_view steps) -> std::string {
    try {
      parse_cases(
          fmt::format(R"({{"format": 2, "cases": [{{"op": "reference", "sizes": {{}}, "inputs": [],
          "program": {{"outputs": [{{"name": "output", "step": 1}}], "steps": [{}]}}}}]}})",
                      steps),
          nameable_ops());
    } catch (const UserError& error) {
      return error.what();
    }
    return "";
  };
  const auto ones_then = [&](std::string_view shape, std::string_view step) {
    return error_of(
        fmt::format(R"({{"op": "constant", "dtype": "float32", "shape": {0}, "values": [1]}},
        {{"dtype": "float32", "shape": {0}, {1}}})",
                    shape, step));
  };
  CHECK(ones_then("[1,8,8]", R"("op": "matmul", "of": [0, 0])").empty());
  CHECK(ones_then("[1,8192,8192]", R"("op": "matmul", "of": [0, 0])")
            .contains("more than 2^33 operations"));
  CHECK(
      ones_then("[65536,65536]", R"("op": "exp", "of": [0])").contains("more than 2^28 elements"));
  CHECK(ones_then("[2]", R"("op": "exp", "of": [1])")
            .contains("step 1 (exp): its operands must be earlier steps"));
  CHECK(ones_then("[2]", R"("op": "view", "of": [0], "strides": [1], "offset": 1)")
            .contains("does not fit"));
}

}  // namespace
}  // namespace tensorlaws::testing
