// `linear` and the losses: their refusals, and the sizes at which their kernels change paths.
#include "cpu/tuning.h"
#include "kernels/combinations.h"
#include "testing/catch.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

bool build_linear(RequestErrors& faults, Case& test) {
  const std::array operands{Operand(faults, true), Operand(faults, true), Operand(faults, true)};
  const bool is_vector = faults.has(Refusal::RankMismatch);
  const std::uint32_t terms = faults.has(Refusal::InnerDimensionMismatch) ? 3 : 2;
  const std::uint32_t rows = faults.has(Refusal::CapacityExceeded) ? 1025 : 1024;
  const std::uint32_t biases = faults.has(Refusal::IncompatibleBroadcast) ? 2 : 1;
  const std::uint32_t batch = faults.has(Refusal::CapacityExceeded) ? 2 : 1;
  operands[0].fill(test.request.inputs[0], is_vector ? Dims{2} : Dims{rows, 2});
  operands[1].fill(test.request.inputs[1], {1024, terms});
  operands[2].fill(test.request.inputs[2], {batch, 1, biases});
  return true;
}

bool build_entropy(RequestErrors& faults, Case& test) {
  const Operand logits(faults, true);
  logits.fill(test.request.inputs[0],
              faults.has(Refusal::NotLogits) ? faults.vary<Dims>({{6}, {1, 2, 3}}) : Dims{2, 3});
  Indices targets(faults.has(Refusal::TargetOutOfRange) ? faults.vary({1, 3}) : 2, 2);
  if (faults.has(Refusal::TargetOutOfRange))
    targets.back() = faults.vary<std::int64_t>({3, -1, 1LL << 32});
  test.request.inputs[1] = {{static_cast<std::uint32_t>(targets.size())}, targets, std::nullopt};
  return true;
}

TEST_CASE("every combination of a layer's faults gives the first refusal") {
  enumerate(built_in_ops().named("linear"), build_linear, 14);
  enumerate(built_in_ops().named("cross_entropy"), build_entropy, 6);
  enumerate(built_in_ops().named("cross_entropy_backward"), build_entropy, 6);
}

/// In each type of the kernels, on three threads, with a page after each buffer that cannot be
/// read.
void require_layer(std::string_view op, const std::vector<Input>& inputs) {
  for (const DType type : {DType::Float32, DType::Float16, DType::BFloat16}) {
    Case test{{.op = built_in_ops().named(op), .inputs = inputs, .large = true, .out_type = type}};
    for (Input& input : test.request.inputs) {
      if (is_float(input.type)) input.type = type;
    }
    if (op.ends_with("backward")) test.request.arguments["gradient"] = 0.3F;
    test.schedule.threads = 3;
    test.layout.fence = Fence::End;
    require_agreement(test);
  }
}

Input plain_values(const Dims& shape, std::uint64_t seed) {
  return {DType::Float32, shape, {.function = std::string(kOddFunction), .seed = seed, .bits = 8}};
}

TEST_CASE("the losses give every cell around the size of their blocks") {
  constexpr std::uint32_t kBlock = kernels::tuning::kLossCells;
  for (const Dims& shape : {Dims{3, kBlock - 1},
                            {17, kBlock},
                            {2, kBlock + 1},
                            {kBlock + 1, 1},
                            {kBlock / 4 + 1, 4},
                            {70, 15},
                            {70, 16},
                            {70, 17},
                            {3, kernels::tuning::kStagedCells / 16 + 1}}) {
    for (const std::string suffix : {"", "_backward"}) {
      require_layer(
          "cross_entropy" + suffix,
          {plain_values(shape, 1), {{shape[0]}, Indices{}, Seeded{"uniform", 3, shape[1]}}});
      for (const Dims& input : {shape, Dims{shape[1]}, Dims{shape[0], 1}})
        require_layer("mse_loss" + suffix, {plain_values(input, 1), plain_values(shape, 2)});
    }
  }
}

TEST_CASE("linear gives every cell when its output takes several parts") {
  constexpr std::uint32_t kSide = kernels::tuning::kStagedColumns + 1;
  const auto require_linear = [](std::uint32_t rows, std::uint32_t columns, const Dims& bias) {
    require_layer("linear", {plain_values({rows, 2}, 1), plain_values({columns, 2}, 2),
                             plain_values(bias, 3)});
  };
  require_linear(4 * kSide, kSide, {kSide});
  require_linear(20, 2 * kSide, {20, 2 * kSide});
  require_linear(1, 300, {2, 500, 1});
  require_linear(500, 1, {2, 1, 1, 300});
}

}  // namespace
}  // namespace tensorlaws::testing
