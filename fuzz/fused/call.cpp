#include "fused/call.h"

#include <fmt/ranges.h>

#include <map>

#include "engine/target/kernel_binding.h"
#include "engine/target/kernel_types.h"

namespace tensorlaws {
namespace {

const std::map<std::string, kernels::Unary>& unary_kernels() {
  using enum kernels::Unary;
  static const std::map<std::string, kernels::Unary> kFunctions{
      {"gelu", Gelu}, {"gelu_tanh", GeluTanh}, {"silu", Silu}, {"sigmoid", Sigmoid}, {"tanh", Tanh},
      {"erf", Erf},   {"rsqrt", Rsqrt},        {"sin", Sin},   {"cos", Cos}};
  return kFunctions;
}

}  // namespace

const std::vector<std::string>& fused_ops() {
  static const std::vector<std::string> kOps = [] {
    std::vector<std::string> ops{"softmax", "log_softmax", "layer_norm", "rms_norm",
                                 "swiglu",  "rope",        "attention"};
    for (const auto& [name, function] : unary_kernels()) ops.push_back(name);
    return ops;
  }();
  return kOps;
}

kernels::Plan plan_fused(const FusedCall& call) {
  KernelInputs inputs;
  for (const Input& input : call.inputs) inputs.add(input.shape, input.elements());
  const kernels::Tensor first = inputs.tensor(0);
  if (call.op == "softmax") return kernels::softmax(first);
  if (call.op == "log_softmax") return kernels::log_softmax(first);
  if (call.inputs.size() == 1) return kernels::unary(unary_kernels().at(call.op), first);
  const kernels::Tensor second = inputs.tensor(1);
  if (call.op == "swiglu") return kernels::swiglu(first, second);
  if (call.op == "rms_norm")
    return call.constant ? kernels::rms_norm(first, second, *call.constant)
                         : kernels::rms_norm(first, second);
  const kernels::Tensor third = inputs.tensor(2);
  if (call.op == "rope") return kernels::rope(first, second, third);
  if (call.op == "layer_norm") {
    return call.constant ? kernels::layer_norm(first, second, third, *call.constant)
                         : kernels::layer_norm(first, second, third);
  }
  kernels::AttentionOptions options{.causal = call.causal, .scale = call.constant};
  const Integers mask_shape = call.mask ? signed_sizes(call.mask->shape) : Integers{};
  if (call.mask)
    options.mask = {mask_shape, viewed_as<const std::uint8_t>(std::span(call.mask->bytes))};
  return kernels::attention(first, second, third, options);
}

std::string describe(const FusedCall& call) {
  std::string text = call.op;
  for (const Input& input : call.inputs)
    text += fmt::format(" {}{}", name(input.type), input.shape);
  if (call.mask) text += fmt::format(", mask {}", call.mask->shape);
  if (call.causal) text += ", causal";
  if (call.constant) text += fmt::format(", with the constant {}", *call.constant);
  return text + fmt::format(", into {}", name(call.out_type));
}

}  // namespace tensorlaws
