// Whole tapes on our kernels, against the oracle's.
#include <cstring>

#include "autograd/record.h"
#include "autograd/sgd.h"
#include "autograd/sweep.h"
#include "tapes/random_tape.h"
#include "testing/catch.h"
#include "testing/property.h"
#include "tools/perceptron.h"

namespace tensorlaws::testing {
namespace {

bool have_same_bits(std::span<const float> one, std::span<const float> other) {
  return std::ranges::equal(std::as_bytes(one), std::as_bytes(other));
}

TEST_CASE("random tapes give the oracle's bits at every split depth") {
  for_all([](Choices& choices) {
    try {
      check_random_tape(choices);
    } catch (const TapesDiffer& difference) {
      falsified(difference.what());
    }
  });
}

TEST_CASE("random tapes reach every step and each of its refusals") {
  std::map<std::string, int> seen;
  for (std::uint64_t number = 0; number < 1000; ++number) {
    SeededChoices choices(1, number);
    seen.merge(check_random_tape(choices));
  }
  const std::map<std::string, std::vector<int>> refusals{{"leaf", {}},
                                                         {"constant", {}},
                                                         {"zero_grad", {}},
                                                         {"add", {103, 6}},
                                                         {"sub", {103, 6}},
                                                         {"mul", {103, 6}},
                                                         {"mse_loss", {103, 6}},
                                                         {"matmul", {103, 105, 106}},
                                                         {"matmul_nt", {103, 105, 106}},
                                                         {"batched_matmul", {103, 105, 106, 6, 2}},
                                                         {"linear", {103, 105, 106, 6}},
                                                         {"relu", {103}},
                                                         {"sum", {103}},
                                                         {"sum_dims", {103, 13, 14}},
                                                         {"slice", {103, 13, 19}},
                                                         {"narrow", {103, 13, 20}},
                                                         {"select", {103, 13, 20}},
                                                         {"index_select", {103, 13, 20}},
                                                         {"gather", {103, 13, 21, 22, 20}},
                                                         {"cross_entropy", {103, 107, 108}},
                                                         {"backward", {103, 104, 2}},
                                                         {"step", {103, 109, 110}}};
  for (const auto& [step, codes] : refusals) {
    INFO(step);
    CHECK(seen.contains(step));
    for (const int code : codes) {
      INFO(code);
      CHECK(seen.contains(step + ": " + std::to_string(code)));
    }
  }
}

TEST_CASE("a perceptron learns the same weights on every instruction set and on plain threads") {
  // Large enough for the kernels to split it by themselves.
  const Perceptron untrained{96, 150, 70};
  Perceptron first = untrained;
  PlainThreads alone(1);
  first.train({.executor = &alone});
  CHECK(first.losses.back() < first.losses.front() / 4);
  for (const std::string_view instruction_set : kernels::instruction_sets()) {
    for (const int threads : {1, 2, 3, 8}) {
      PlainThreads plain(threads);
      CountingExecutor executor(plain);
      Perceptron other = untrained;
      other.train({.executor = &executor, .instruction_set = instruction_set});
      CHECK((threads == 1 || executor.count() > 0));
      for (std::size_t at = 0; at < first.parameters.size(); ++at)
        CHECK(have_same_bits(first.parameters[at].values, other.parameters[at].values));
    }
  }
}

TEST_CASE("a perceptron learns the weights that the oracle's tape gives") {
  namespace record = oracle::backward;
  const auto tree = [](const KernelTape::Value& value) {
    return oracle::core::construct({value.shape.begin(), value.shape.end()}, value.values).value();
  };
  Perceptron ours{8, 12, 17};
  record::Tape tape;
  for (const KernelTape::Value& parameter : ours.parameters) record::leaf(tape, tree(parameter));
  for (int step = 0; step < Perceptron::kSteps; ++step) {
    const auto [rows, classes] = ours.examples(step);
    const oracle::Nat inner =
        record::relu(tape, record::linear(tape, record::constant(tape, tree(rows)), 0, 1).value())
            .value();
    const oracle::List<oracle::U32> targets(classes.begin(), classes.end());
    record::zero_grad(tape);
    record::backward(
        tape,
        record::cross_entropy(tape, record::linear(tape, inner, 2, 3).value(), targets).value())
        .value();
    oracle::sgd::step(tape, Perceptron::kRate, oracle::List<oracle::Nat>{0, 1, 2, 3}).value();
  }
  ours.train({});
  for (std::size_t at = 0; at < ours.parameters.size(); ++at) {
    std::vector<float> specified;
    while (specified.size() < ours.parameters[at].values.size())
      specified.push_back(
          oracle::core::read_flat(tape.entries[at].value, specified.size()).value());
    CHECK(have_same_bits(ours.parameters[at].values, specified));
  }
}

}  // namespace
}  // namespace tensorlaws::testing
