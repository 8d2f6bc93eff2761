// Trains a perceptron with one hidden layer. Its data comes from integers, and so is the same on
// every machine.
#pragma once

#include <array>

#include "engine/tensor/seeded.h"
#include "tapes/kernel_tape.h"

namespace tensorlaws {

struct Perceptron {
  using Value = KernelTape::Value;

  static constexpr int kSteps = 100;
  static constexpr std::int64_t kClasses = 10;
  static constexpr float kRate = 0.1F;

  std::int64_t batch;
  std::int64_t features;
  std::int64_t hidden;
  /// The weights and the bias of each layer.
  std::array<Value, 4> parameters{noise(1, {hidden, features}), noise(2, {1, hidden}),
                                  noise(3, {kClasses, hidden}), noise(4, {1, kClasses})};
  std::vector<float> losses{};

  static Value noise(std::uint64_t seed, const KernelTape::Numbers& shape) {
    Value value{shape, std::vector<float>(shape[0] * shape[1])};
    for (std::size_t at = 0; at < value.values.size(); ++at)
      value.values[at] = static_cast<float>(random_bits(seed, at) % 2001) / 4096 - 0.244F;
    return value;
  }

  /// Each row has one large feature, whose position gives its class.
  std::pair<Value, KernelTape::Numbers> examples(int step) const {
    Value rows = noise(100 + step, {batch, features});
    KernelTape::Numbers classes;
    for (std::int64_t row = 0; row < batch; ++row) {
      classes.push_back(static_cast<std::int64_t>(random_bits(step, row) % kClasses));
      rows.values[row * features + classes.back()] += 2;
    }
    return {rows, classes};
  }

  void train(const kernels::Options& options) {
    for (int step = 0; step < kSteps; ++step) {
      KernelTape tape(options);
      for (const Value& parameter : parameters) tape.leaf(parameter);
      const auto [rows, classes] = examples(step);
      const KernelTape::Id inner =
          tape.relu(tape.linear(tape.constant(rows), 0, 1).value()).value();
      const KernelTape::Id loss =
          tape.cross_entropy(tape.linear(inner, 2, 3).value(), classes).value();
      tape.backward(loss).value();
      tape.step(kRate, {0, 1, 2, 3}).value();
      for (std::size_t at = 0; at < parameters.size(); ++at) parameters[at] = tape.value(at);
      losses.push_back(tape.value(loss).values[0]);
    }
  }
};

}  // namespace tensorlaws
