// The fused kernels, against the exact evaluation of their programs.
#include <bit>

#include "base/f32.h"
#include "cpu/tuning.h"
#include "engine/spec/program/functions.h"
#include "engine/target/executors.h"
#include "fused/random_call.h"
#include "testing/catch.h"
#include "testing/property.h"

namespace tensorlaws::testing {
namespace {

void check_fused(std::initializer_list<const char*> ops) {
  for_all([&](Choices& choices) {
    try {
      check_fused_call(choices, draw_fused_call(choices, choices.pick(ops)));
    } catch (const FusedCellsDiffer& difference) {
      falsified(difference.what());
    }
  });
}

TEST_CASE("softmax and log-softmax give their programs' bits") {
  check_fused({"softmax", "log_softmax"});
}
TEST_CASE("the norms give their programs' bits") { check_fused({"layer_norm", "rms_norm"}); }
TEST_CASE("the activations give their programs' bits") {
  check_fused({"gelu", "gelu_tanh", "silu", "swiglu"});
}
TEST_CASE("the functions of one value give their primitives' bits") {
  check_fused({"sigmoid", "tanh", "erf", "rsqrt", "sin", "cos"});
}
TEST_CASE("RoPE gives its program's bits") { check_fused({"rope"}); }
TEST_CASE("attention gives its programs' bits") { check_fused({"attention"}); }

TEST_CASE("the fused kernels give the same bits at every split depth on plain threads") {
  PlainThreads threads(3);
  for (const std::string& op : fused_ops()) {
    for (std::uint64_t number = 0, done = 0; done < (op == "attention" ? 20 : 4); ++number) {
      SeededChoices choices(1, number);
      const FusedCall call = draw_fused_call(choices, op);
      if (call.inputs[0].size() > 3000 || call.inputs.back().size() > 3000) continue;
      ++done;
      const Values specified = specified_cells(call);
      for (int splits = 0; std::cmp_less_equal(splits, std::bit_width(specified.size())); ++splits)
        CHECK_NOTHROW(
            require_cells(call, specified, std::nullopt, {.splits = splits, .executor = &threads}));
    }
  }
}

Input wave_of(const Dims& shape) {
  Values values(element_count(shape));
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] =
        static_cast<float>(static_cast<std::int32_t>(random_bits(values.size(), at))) * 0x1p-29F;
  return {shape, values};
}

FusedCall call_on(const std::string& op, const std::vector<Dims>& shapes) {
  FusedCall call{.op = op};
  for (const Dims& shape : shapes) call.inputs.push_back(wave_of(shape));
  return call;
}

TEST_CASE("the fused kernels give their programs' bits past the sizes of their buffers") {
  using namespace kernels::tuning;
  constexpr auto kRow = static_cast<std::uint32_t>(kStagedCells / kSummedRows + 21);
  constexpr auto kKeys = static_cast<std::uint32_t>(kCachedScores / 2 + 3);
  for (FusedCall call :
       {call_on("softmax", {{15, kRow}}), call_on("layer_norm", {{15, kRow}, {kRow}, {kRow}}),
        call_on("attention", {{1, 1, 17, 1}, {1, 1, kKeys, 1}, {1, 1, kKeys, 1}})}) {
    call.out_type = DType::Float16;
    SeededChoices choices(1, 0);
    CHECK_NOTHROW(check_fused_call(choices, call));
  }
}

TEST_CASE("the functions round as the C library does on a dense sample of floats") {
  // An error bound that is a little too tight spoils only a few values in a million. The logarithm
  // is least accurate near 1, so every float there is tried.
  Values values;
  for (std::uint32_t bits = bits_of(0.93F); bits < bits_of(1.07F); ++bits)
    values.push_back(float_of(bits));
  for (std::uint64_t bits = 0; bits < std::uint64_t{1} << 32U; bits += 4099)
    values.push_back(float_of(bits));
  const std::array shape{std::ssize(values)};
  const kernels::Tensor x{shape, values};
  constexpr auto kLarge = kernels::Capacity::Large;
  using kernels::Elementwise, kernels::Unary;
  for (const auto& [op, plan] :
       {std::pair{Primitive::Exp, elementwise(Elementwise::ExpLeft, x, x, {}, kLarge)},
        {Primitive::Log, elementwise(Elementwise::LogLeft, x, x, {}, kLarge)},
        {Primitive::Sigmoid, unary(Unary::Sigmoid, x, kLarge)},
        {Primitive::Tanh, unary(Unary::Tanh, x, kLarge)},
        {Primitive::Erf, unary(Unary::Erf, x, kLarge)}}) {
    Values specified(values.size());
    std::ranges::transform(values, specified.begin(), [function = unary_function(op)](float value) {
      return static_cast<float>(function(value));
    });
    Values out(values.size());
    PlainThreads alone(1);
    for (const std::string_view instruction_set : kernels::instruction_sets()) {
      plan.run(out, {.executor = &alone, .instruction_set = instruction_set});
      const auto wrong =
          std::ranges::mismatch(out, specified, oracle::f32::same_result).in1 - out.begin();
      CAPTURE(static_cast<int>(op), instruction_set);
      CHECK(wrong == std::ssize(out));
    }
  }
}

TEST_CASE("attention without keys gives zeros") {
  for (const std::uint32_t queries : {1, 40}) {
    FusedCall call = call_on("attention", {{1, 2, queries, 3}, {1, 1, 0, 3}, {1, 1, 0, 3}});
    call.mask = Input(DType::Bool, {queries, 0});
    CHECK_NOTHROW(require_cells(call, Values(std::size_t{6} * queries), std::nullopt, {}));
  }
}

TEST_CASE("a hidden key's infinite value makes NaNs, as in the program") {
  for (const std::uint32_t queries : {2, 20}) {
    FusedCall call = call_on("attention", {{1, 1, queries, 2}, {1, 1, 200, 2}, {1, 1, 200, 2}});
    call.causal = true;
    call.inputs[2].values()[300] = INFINITY;
    const Values specified = specified_cells(call);
    CHECK((std::isnan(specified[0]) && !std::isnan(specified[1])));
    CHECK_NOTHROW(require_cells(call, specified, std::nullopt, {}));
  }
}

/// One way in which a call can be invalid. Each changes something else of its input.
struct FusedDefect {
  kernels::Refusal refusal;
  std::function<void(FusedCall&)> apply;
};

/// The defects are in the specified order. The mask counts as the input after the others.
void check_refusal_order(const FusedCall& valid, const std::vector<FusedDefect>& of_shapes) {
  using enum kernels::Refusal;
  const std::size_t inputs = valid.inputs.size() + (valid.mask ? 1 : 0);
  const auto input_of = [](FusedCall& call, std::size_t at) -> Input& {
    return at < call.inputs.size() ? call.inputs[at] : *call.mask;
  };
  for (unsigned set = 0; set < 1U << of_shapes.size(); ++set) {
    // Each input is sound, or has one of the three defects of construction and all that come later.
    for (unsigned grades = 0; grades < 1U << (2 * inputs); ++grades) {
      FusedCall call = valid;
      std::optional<kernels::Refusal> wanted;
      for (std::size_t at = of_shapes.size(); at-- > 0;) {
        if ((set >> at & 1U) == 0) continue;
        of_shapes[at].apply(call);
        wanted = of_shapes[at].refusal;
      }
      for (std::size_t at = inputs; at-- > 0;) {
        Input& input = input_of(call, at);
        const unsigned grade = grades >> (2 * at) & 3U;
        input.resize(element_count(input.shape) + (grade > 0 ? 1 : 0));
        if (grade > 1) input.shape = {1U << 11U, 1U << 11U};
        if (grade > 2) input.shape.resize(5, 1);
        if (grade > 0)
          wanted = std::array{ValueCountMismatch, CapacityExceeded, RankExceeded}[grade - 1];
      }
      INFO(describe(call));
      REQUIRE(plan_fused(call).refusal() == wanted);
    }
  }
}

TEST_CASE("the fused kernels refuse in the specified order") {
  using enum kernels::Refusal;
  const auto deeper = [](std::size_t input) {
    return FusedDefect{RankMismatch,
                       [input](FusedCall& call) { call.inputs[input].shape.push_back(1); }};
  };
  const auto shallower = [](std::size_t input) {
    return FusedDefect{RankMismatch,
                       [input](FusedCall& call) { call.inputs[input].shape.pop_back(); }};
  };
  const auto longer = [](std::size_t input, std::size_t axis, std::uint32_t by) {
    return FusedDefect{ShapeMismatch,
                       [=](FusedCall& call) { call.inputs[input].shape[axis] += by; }};
  };
  check_refusal_order(call_on("gelu", {{}}), {});
  check_refusal_order(call_on("softmax", {{3}}), {shallower(0)});
  check_refusal_order(call_on("log_softmax", {{3}}), {shallower(0)});
  check_refusal_order(call_on("swiglu", {{2, 3}, {2, 3}}),
                      {deeper(1), longer(0, 0, 1), longer(1, 1, 1)});
  check_refusal_order(call_on("rms_norm", {{3}, {3}}), {shallower(0), deeper(1), longer(1, 0, 1)});
  check_refusal_order(call_on("layer_norm", {{3}, {3}, {3}}),
                      {shallower(0), deeper(1), shallower(2), longer(1, 0, 1), longer(2, 0, 1)});
  check_refusal_order(call_on("rope", {{1, 2, 3, 4}, {3, 2}, {3, 2}}),
                      {shallower(0), deeper(1), deeper(2), longer(0, 2, 1), longer(0, 3, 1),
                       longer(1, 0, 2), longer(2, 1, 1)});
  FusedCall attention = call_on("attention", {{1, 4, 3, 2}, {1, 2, 2, 2}, {1, 2, 2, 2}});
  attention.mask = Input(DType::Bool, {3, 2});
  const FusedDefect misfit{NotBroadcastable,
                           [](FusedCall& call) { call.mask = Input(DType::Bool, {2, 2}); }};
  check_refusal_order(attention, {shallower(0), shallower(1), shallower(2), longer(0, 0, 1),
                                  longer(0, 1, 1), longer(0, 3, 1), longer(2, 2, 1), misfit});
}

}  // namespace
}  // namespace tensorlaws::testing
