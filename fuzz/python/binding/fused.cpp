// The fused ops of tensorlaws.kernels.
#include <nanobind/stl/optional.h>

#include "define.h"

namespace tensorlaws::python {
namespace {

using namespace nb::literals;

template <class Planner>
void define_of_one(nb::module_& module, const char* name, const char* doc, Planner planner) {
  const auto function = [=](nb::handle x, nb::handle out, Threads threads) {
    const Call call{name, Array::of_values(x, "x")};
    return call.run(out, threads,
                    [&](kernels::Executor*) { return planner(call.first.tensor(), kCapacity); });
  };
  define(module, name, doc, function, "x"_a);
}

void define_functions(nb::module_& m) {
  const auto define_function = [&](const char* name, kernels::Unary function, const char* doc) {
    define_of_one(m, name, doc, std::bind_front(kernels::unary, function));
  };
  using enum kernels::Unary;
  define_function("gelu", Gelu, "x times the normal distribution function of x");
  define_function("gelu_tanh", GeluTanh, "GELU's approximation by tanh");
  define_function("silu", Silu, "x * sigmoid(x)");
  define_function("sigmoid", Sigmoid, "1 / (1 + exp(-x)), rounded once");
  define_function("tanh", Tanh, "tanh(x), rounded once");
  define_function("erf", Erf, "erf(x), rounded once");
  define_function("rsqrt", Rsqrt, "1 / sqrt(x), rounded once");
  define_function("sin", Sin, "sin(x), rounded once");
  define_function("cos", Cos, "cos(x), rounded once");
}

nb::object swiglu(nb::handle gate, nb::handle up, nb::handle out, Threads threads) {
  const Call call{"swiglu", Array::of_values(gate, "gate"), Array::of_values(up, "up")};
  return call.run(out, threads, [&](kernels::Executor*) {
    return kernels::swiglu(call.first.tensor(), call.second->tensor(), kCapacity);
  });
}

nb::object layer_norm(nb::handle x, nb::handle weight, nb::handle bias, double eps, nb::handle out,
                      Threads threads) {
  const Call call{.op = "layer_norm",
                  .first = Array::of_values(x, "x"),
                  .second = Array::of_values(weight, "weight"),
                  .third = Array::of_values(bias, "bias")};
  return call.run(out, threads, [&](kernels::Executor*) {
    return kernels::layer_norm(call.first.tensor(), call.second->tensor(), call.third->tensor(),
                               narrowed(eps), kCapacity);
  });
}

nb::object rms_norm(nb::handle x, nb::handle weight, double eps, nb::handle out, Threads threads) {
  const Call call{"rms_norm", Array::of_values(x, "x"), Array::of_values(weight, "weight")};
  return call.run(out, threads, [&](kernels::Executor*) {
    return kernels::rms_norm(call.first.tensor(), call.second->tensor(), narrowed(eps), kCapacity);
  });
}

nb::object rope(nb::handle x, nb::handle cos, nb::handle sin, nb::handle out, Threads threads) {
  const Call call{.op = "rope",
                  .first = Array::of_values(x, "x"),
                  .second = Array::of_values(cos, "cos"),
                  .third = Array::of_values(sin, "sin")};
  return call.run(out, threads, [&](kernels::Executor*) {
    return kernels::rope(call.first.tensor(), call.second->tensor(), call.third->tensor(),
                         kCapacity);
  });
}

nb::object attention(nb::handle query, nb::handle key, nb::handle value, bool causal,
                     nb::handle mask, std::optional<double> scale, nb::handle out,
                     Threads threads) {
  const Call call{
      .op = "attention",
      .first = Array::of_values(query, "query"),
      .second = Array::of_values(key, "key"),
      .third = Array::of_values(value, "value"),
      .mask = mask.is_none() ? std::nullopt : std::optional(Array::of_booleans(mask, "mask"))};
  kernels::AttentionOptions options{.causal = causal};
  if (call.mask)
    options.mask = {call.mask->shape(), viewed_as<const std::uint8_t>(call.mask->bytes())};
  if (scale) options.scale = narrowed(*scale);
  return call.run(out, threads, [&](kernels::Executor*) {
    return kernels::attention(call.first.tensor(), call.second->tensor(), call.third->tensor(),
                              options, kCapacity);
  });
}

}  // namespace

void define_fused_ops(nb::module_& module) {
  define_functions(module);
  define_of_one(module, "softmax", "The softmax along the last axis", kernels::softmax);
  define_of_one(module, "log_softmax", "x less its log-sum-exp along the last axis",
                kernels::log_softmax);
  define(module, "swiglu", "silu(gate) * up", swiglu, "gate"_a, "up"_a);
  define(module, "layer_norm", "The layer norm along the last axis", layer_norm, "x"_a, "weight"_a,
         "bias"_a, "eps"_a = 1e-5);
  define(module, "rms_norm", "The RMS norm along the last axis", rms_norm, "x"_a, "weight"_a,
         "eps"_a = 1e-6);
  define(module, "rope", "Turns element i of each row with element i + half", rope, "x"_a, "cos"_a,
         "sin"_a);
  define(module, "attention", "Scaled dot-product attention, with grouped heads", attention,
         "query"_a, "key"_a, "value"_a, "causal"_a = false, "mask"_a = nb::none(),
         "scale"_a = nb::none());
}

}  // namespace tensorlaws::python
