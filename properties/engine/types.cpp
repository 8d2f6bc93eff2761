// Narrow types in case files, in declarations and in the generator.
#include <fmt/format.h>

#include "engine/case/file.h"
#include "engine/generate/every_value.h"
#include "engine/generate/generate.h"
#include "engine/judge/specified.h"
#include "engine/support/error.h"
#include "engine/target/kernel_types.h"
#include "engine/target/kernels_target.h"
#include "engine/target/load.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

std::string sum_case(std::string_view input, std::string_view rest = "") {
  return fmt::format(R"({{"op": "sum", {} "inputs": [{{"shape": [], {}}}]}})", rest, input);
}

std::uint64_t bits_read(std::string_view type, std::string_view value) {
  const Case read =
      parse_case(sum_case(fmt::format(R"("dtype": "{}", "values": [{}])", type, value)));
  return read.request.inputs.front().elements()[0].bits;
}

std::string error_from(const std::function<void()>& work) {
  try {
    work();
  } catch (const UserError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("a decimal is rounded once to its tensor's type") {
  // 1 + 2^-11 is a tie in float16. The next three are one in float32, and the last two in double
  // too.
  CHECK(bits_read("float16", "1.00048828125") == 0x3C00);
  CHECK(bits_read("float16", "1.00048828126") == 0x3C01);
  CHECK(bits_read("float16", "1.00048828125000000000000001") == 0x3C01);
  CHECK(bits_read("float16", "-1.00146484374999999999999999") == 0xBC01);
  CHECK(bits_read("bfloat16", "9259400833873739777") == 0x5F01);  // 2^63 + 2^55 + 1
  CHECK(bits_read("float16", "65519.99") == 0x7BFF);
  CHECK(bits_read("float16", "-1e-10") == 0x8000);
  CHECK(bits_read("float8_e4m3fn", "464") == 0x7E);
  CHECK(bits_read("float8_e5m2", R"("0x7D")") == 0x7D);
  CHECK(bits_read("bfloat16", R"("-inf")") == 0xFF80);
}

TEST_CASE("an unknown type or a value that a type cannot hold is named") {
  const std::vector<std::pair<std::string, std::string_view>> examples{
      {sum_case(R"("dtype": "half", "values": [1])"),
       R"(dtype: unknown dtype "half"; it must be one of: float32, float16)"},
      {sum_case(R"("dtype": "int32", "values": [1])"), R"(unknown dtype "int32")"},
      {sum_case(R"("dtype": "float16", "values": [65520])"),
       "values[0]: float16 cannot hold 65520; its largest value is 65504"},
      {sum_case(R"("dtype": "bfloat16", "values": [1e39])"), "bfloat16 cannot hold 1e+39"},
      {sum_case(R"("dtype": "float8_e4m3fn", "values": ["inf"])"), "float8_e4m3fn has no infinity"},
      {sum_case(R"("dtype": "float16", "values": ["0x3f800000"])"),
       "the 4 hex digits of a float16"},
      {sum_case(R"("values": [1])", R"("saturate": true,)"),
       "only a cast to float8 saturates, but the output is float32"},
      {sum_case(R"("values": [1])",
                R"("expect": {"shape": [], "dtype": "float16", "values": [1]},)"),
       "expect.dtype: the output is float32"},
      {sum_case(
           R"("dtype": "float16", "seeded": {"function": "dense", "seed": 0, "within": [1e5, 1e6]})"),
       "no finite float16 is in this range"},
      {sum_case(R"("seeded": {"function": "dense", "seed": 0, "scale": 127})"),
       "scale: expected an integer from -126 to 126"},
  };
  for (const auto& [text, message] : examples) {
    const std::string error = error_from([&] { parse_case(text); });
    CAPTURE(error, message);
    CHECK(error.contains(message));
  }
}

TEST_CASE("a file gets format 2 only if format 1 cannot hold it") {
  const auto format_of_file = [](std::string_view input, std::string_view rest = "") {
    return format_cases({.cases = {parse_case(sum_case(input, rest))}}).substr(0, 12);
  };
  const auto found_with = [](std::string_view key, std::string_view value) {
    return fmt::format(R"("finding": {{"target": "t", "kind": "value", "{}": {}}},)", key, value);
  };
  const std::string_view one = R"("dtype": "float32", "values": [1])";
  CHECK(format_of_file(one) == R"({"format": 1)");
  CHECK(format_of_file(one, found_with("rules", R"({"allow": ["tf32", "nan-payload"]})")) ==
        R"({"format": 1)");
  for (const std::string& start :
       {format_of_file(R"("dtype": "float16", "values": [1])"),
        format_of_file(one, R"("out_dtype": "bfloat16",)"),
        format_of_file(R"("seeded": {"function": "ties", "seed": 0})"),
        format_of_file(R"("seeded": {"function": "dense", "seed": 0, "scale": 1})"),
        format_of_file(one, found_with("options", R"({"allow": ["gpu"]})")),
        format_of_file(one, found_with("options", R"({"values": [0, 1]})"))}) {
    CHECK(start == R"({"format": 2)");
  }
}

TEST_CASE("a description that no case can meet is refused") {
  const std::vector<std::pair<std::string_view, std::string_view>> examples{
      {R"("dtype": ["float16", "float32"])", "dtype names 2 types, but sum takes at most 1"},
      {R"("dtype": [])", "name at least one dtype"},
      {R"("index_dtype": "int16")", R"(unknown dtype "int16"; it must be one of: int64, int32)"},
      {R"("values": [2, 1])", "the lower bound must not be above the upper"},
      {R"("dtype": "float16", "values": [1e5, "inf"])", "no finite float16 is from 100000 to inf"},
  };
  for (const auto& [keys, message] : examples) {
    const std::string error = error_from(
        [&] { parse_declaration(fmt::format(R"({{"ops": ["sum"], {}}})", keys), built_in_ops()); });
    CAPTURE(error, message);
    CHECK(error.contains(message));
  }
}

/// Our float32 kernels between casts, so that every op has a right target in every type.
class CastingTarget : public Target {
 public:
  explicit CastingTarget(Declaration declared) : Target(std::move(declared)) {}

  Answer run(const Call& call) const override {
    std::vector<Values> widened(call.inputs.size());
    KernelInputs inputs;
    for (std::size_t at = 0; at < call.inputs.size(); ++at) {
      const Elements given{call.inputs[at].type, call.inputs[at].bytes};
      for (std::uint64_t place = 0; is_float(given.type) && place < given.size(); ++place)
        widened[at].push_back(given[place].as_float());
      inputs.add(call.inputs[at].shape,
                 is_float(given.type)
                     ? Elements{DType::Float32, std::as_bytes(std::span(widened[at]))}
                     : given);
    }
    const kernels::Plan plan = plan_kernel(call.invocation, inputs);
    Answer answer = answer_of(plan);
    if (!answer || !call.has_room_for(*answer)) return answer;
    Values results(plan.cells());
    plan.run(results);
    const WritableElements out = call.outputs.front().elements();
    for (std::size_t at = 0; at < results.size(); ++at)
      out.set(at, rounded(out.type, results[at], declaration().types.overflow_of(out.type)));
    return answer;
  }
};

Declaration draw_typed_declaration(Choices& choices) {
  Declaration declared{.ops = library_declaration().ops,
                       .refusals = {Refusal::OutOfRange, Refusal::IncompatibleBroadcast}};
  declared.types = {{choices.pick(kFloatTypes), choices.pick(kFloatTypes)},
                    choices.pick(kFloatTypes),
                    choices.pick({DType::Int64, DType::Int32})};
  if (choices.one_in(2)) declared.types.saturating = {DType::Float8E4M3, DType::Float8E5M2};
  if (choices.one_in(3))
    declared.values = choices.pick<Interval>({{-100, 100}, {0, 1}, {0.5, 3}, {-INFINITY, -0.01F}});
  if (choices.one_in(2)) declared.rules.order = Order::Any;
  for (std::uint64_t more = choices.below(3); more > 0; --more)
    declared.rules.allow(choices.pick(kAllowances));
  return declared;
}

TEST_CASE("every op in any types passes a right target and comes back from its file") {
  const auto property = [](Choices& choices) {
    const CastingTarget target(draw_typed_declaration(choices));
    const Case test =
        generate(choices, {.largest = Scale::Medium, .target = &target.declaration()});
    about(test);
    LocalRunner runner(target);
    const Verdict verdict = judge(test, runner);
    ENSURE(!verdict.finding);
    ENSURE(verdict.skip != Skip::Types && verdict.skip != Skip::Values);

    const Case read =
        expanded(parse_cases(format_cases({.cases = {test}}), built_in_ops()).cases.front());
    const Request written = expanded(test.request);
    ENSURE(read.request.out_type == written.out_type && read.request.overflow == written.overflow);
    ENSURE(std::ranges::equal(read.request.inputs, written.inputs,
                              [](const Input& one, const Input& other) {
                                return one.type == other.type && one.bytes == other.bytes;
                              }));
  };
  for_all(property, 10);
}

TEST_CASE("our kernels agree with the oracle in any mixture of their types") {
  const KernelsTarget target;
  const auto property = [&](Choices& choices) {
    Declaration declared = target.declaration();
    declared.types = {{choices.pick(kKernelTypes), choices.pick(kKernelTypes)},
                      choices.pick(kKernelTypes)};
    const Case test = generate(choices, {.largest = Scale::Large, .target = &declared});
    about(test);
    LocalRunner runner(target);
    const Verdict verdict = judge(test, runner);
    ENSURE(!verdict.finding && !verdict.skip);
  };
  for_all(property, 6);
}

TEST_CASE("the allowance gpu is the default only for a Python target on a GPU in any order") {
  const auto has_it = [](const TargetName& name, Order declared, const Overrides& overrides = {}) {
    return completed({.rules = {declared}}, name, overrides).rules.allows(Allowance::MatrixUnit);
  };
  CHECK(has_it("torch,device=cuda", Order::Any));
  CHECK(has_it("mine:f,op=matmul,framework=jax,device=gpu:1", Order::Any));
  CHECK(!has_it("torch", Order::Any));
  CHECK(!has_it("mine.so", Order::Any));
  CHECK(!has_it("mine:f,device=cuda,order=exact", Order::Exact));
  CHECK(!has_it("mine:f,device=cuda,allow=none", Order::Any));
  CHECK(!has_it("torch,device=cuda", Order::Any, {.order = Order::Exact}));
  CHECK(!has_it("torch,device=cuda", Order::Any, {.allow = {"none"}}));
}

TEST_CASE("an op of one narrow input gets every value within any limits") {
  for (const Limits& limits :
       {Limits{}, Limits{.max_rank = 1, .max_extent = 1000},
        Limits{.min_rank = 3, .multiple_of = 24}, Limits{.max_elements = 100}}) {
    const Declaration declared{.limits = limits, .types = {{DType::BFloat16}}};
    std::set<std::uint64_t> seen;
    for (const Case& test :
         every_value_cases(built_in_ops().named("exp_left"), built_in_shapes(), declared)) {
      const Input input = expanded(test.request).inputs.front();
      REQUIRE(declared.takes_shape(input.shape, false));
      for (std::uint64_t at = 0; at < input.size(); ++at) seen.insert(input.elements()[at].bits);
    }
    CHECK(seen.size() == 1 << 16);
  }
}

}  // namespace
}  // namespace tensorlaws::testing
