// Mistakes in `linear` and in the losses.
#include <algorithm>
#include <cmath>

#include "faults/fault.h"

namespace tensorlaws {
namespace {

using namespace faults;

/// Takes the requests of one op that `applies` to, and leaves the others to the real kernels.
WrongRun in_op(std::string_view op, bool (*applies)(const FaultCall&),
               void (*write)(const Launch&, const Piece&)) {
  return [=](const Launch& launch) {
    if (launch.call.invocation.op != op || !applies(launch.call)) return launch.run();
    launch.in_pieces([&](const Piece& piece) { write(launch, piece); });
  };
}

bool has_row_of_biases(const FaultCall& call) {
  return call.inputs[2].shape == Dims{call.inputs[1].shape[0]};
}

/// The bias is added after each block of this many terms, or with 0 before the first.
template <int64_t kBlock>
void linear_with_bias_in_blocks(const Launch& launch, const Piece& piece) {
  const kernels::Tensor weight = launch.call.tensors.tensor(1);
  const int64_t columns = weight.shape[0];
  const int64_t terms = weight.shape[1];
  piece.fill([&](int64_t cell) {
    const float bias = launch.call.tensors.tensor(2).values[cell % columns];
    const Dot dot{launch.call.tensors.tensor(0).values.data() + cell / columns * terms,
                  weight.values.data() + cell % columns * terms, 1, 1};
    if (kBlock == 0) return dot.add_up(0, terms, bias);
    float sum = 0;
    for (int64_t k = 0; k < std::max<int64_t>(terms, 1); k += kBlock)
      sum = dot.add_up(k, std::min(k + kBlock, terms), sum) + bias;
    return sum;
  });
}

bool has_equal_shapes(const FaultCall& call) {
  return call.inputs[0].shape == call.inputs[1].shape;
}

void mse_skips_tail(const Launch& launch, const Piece& piece) {
  constexpr std::size_t kBlock = 1024;
  const std::span input = launch.call.tensors.tensor(0).values;
  const std::span target = launch.call.tensors.tensor(1).values;
  float sum = 0;
  for (std::size_t at = 0; at < (input.size() < kBlock ? input.size() : input.size() / 8 * 8); ++at)
    sum += (input[at] - target[at]) * (input[at] - target[at]);
  piece[0] = sum / static_cast<float>(input.size());
}

bool has_one_input_value(const FaultCall& call) {
  return element_count(call.inputs[0].shape) == 1 && element_count(call.inputs[1].shape) > 1;
}

void mse_gradient_counts_input(const Launch& launch, const Piece& piece) {
  launch.compute(piece);
  piece[0] *= static_cast<float>(element_count(launch.call.inputs[1].shape));
}

/// Of a row's classes, the first `kMost` count towards its maximum, and without any that is 0.
template <int64_t kMost>
void entropy_with_short_maximum(const Launch& launch, const Piece& piece) {
  const kernels::Tensor logits = launch.call.tensors.tensor(0);
  const int64_t classes = logits.shape[1];
  float total = 0;
  for (int64_t row = 0; row < logits.shape[0]; ++row) {
    const std::span values = logits.values.subspan(row * classes, classes);
    const float maximum = kMost == 0 ? 0 : std::ranges::max(values.first(std::min(classes, kMost)));
    float sum = 0;
    for (const float value : values)
      sum += static_cast<float>(std::exp(static_cast<double>(value - maximum)));
    const int64_t target = std::visit([row](auto targets) -> int64_t { return targets[row]; },
                                      launch.call.tensors.index(1).entries);
    total += -(values[target] - maximum - static_cast<float>(std::log(static_cast<double>(sum))));
  }
  piece[0] = total / static_cast<float>(logits.shape[0]);
}

}  // namespace

Faults chosen_layer_faults() {
  const auto always = [](const FaultCall& /*call*/) { return true; };
  return {
      {"linear-bias-first", "starts its sums with the bias",
       in_op("linear", has_row_of_biases, linear_with_bias_in_blocks<0>)},
      {"linear-bias-each-block", "adds the bias after every 256 terms",
       in_op("linear", has_row_of_biases, linear_with_bias_in_blocks<256>)},
      {"mse-skips-tail", "loses the last partial vector from 1,024 values on",
       in_op("mse_loss", has_equal_shapes, mse_skips_tail)},
      {"mse-gradient-counts-input", "divides a broadcast value's gradient by its own count",
       in_op("mse_loss_backward", has_one_input_value, mse_gradient_counts_input)},
      {"entropy-no-maximum", "does not subtract a row's maximum",
       in_op("cross_entropy", always, entropy_with_short_maximum<0>)},
      {"entropy-first-block-maximum", "takes a row's maximum from its first 128 classes",
       in_op("cross_entropy", always, entropy_with_short_maximum<128>)},
  };
}

}  // namespace tensorlaws
