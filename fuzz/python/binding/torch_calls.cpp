// The usual forms of a transformer's ops, straight from PyTorch's arguments to its result. When a
// small model generates, a call through Python and NumPy takes longer than most of its kernels.
//
// Each gives None for any other form, and for a wrong call. tensorlaws/_reproducible has the
// general functions, which then take the call, and which must give the same bits.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "define.h"
#include "torch_tensor.h"

namespace tensorlaws::python {
namespace direct {
namespace {

using namespace nb::literals;
using kernels::Elementwise;
using kernels::Plan;
using std::int64_t;

template <class... Others>
bool are_usual(const PlainTensor& first, const Others&... others) {
  return first.type() != DType::Bool && !first.shape().empty() &&
         ((others.type() == first.type()) && ...) && !has_more_than_inference();
}

using Matrix = std::array<int64_t, 2>;

Matrix rows_of(const PlainTensor& input) {
  return {input.size() / input.shape().back(), input.shape().back()};
}

Shape with_last(kernels::Extents shape, int64_t size) {
  Shape changed(shape.begin(), shape.end());
  changed.back() = size;
  return changed;
}

/// In a 16-bit type, the product is rounded before its bias is added.
bool is_usual_bias(const PlainTensor& bias, int64_t columns) {
  return bias.type() == DType::Float32 && std::ranges::equal(bias.shape(), std::array{columns});
}

nb::object result_of(const Plan& plan, kernels::Extents shape, const PlainTensor& input) {
  return plan.refusal() ? nb::none() : tensor_of(plan, shape, input.type());
}

Plan pair(Elementwise operation, const kernels::Tensor& left, const kernels::Tensor& right) {
  return kernels::elementwise(operation, left, right, {}, kCapacity);
}

nb::object linear(const PlainTensor& input, const PlainTensor& weight,
                  const std::optional<PlainTensor>& bias) {
  if (!are_usual(input, weight, bias ? *bias : weight) || weight.shape().size() != 2 ||
      (bias && !is_usual_bias(*bias, weight.shape()[0])))
    return nb::none();
  const Matrix rows = rows_of(input);
  return result_of(
      bias ? kernels::linear(input.as(rows), weight.weights(), bias->tensor(), kCapacity)
           : kernels::matmul_nt(input.as(rows), weight.weights(), kCapacity),
      with_last(input.shape(), weight.shape()[0]), input);
}

nb::object addmm(const PlainTensor& bias, const PlainTensor& left, const PlainTensor& right) {
  if (!are_usual(bias, left, right) || left.shape().size() != 2 || right.shape().size() != 2 ||
      !is_usual_bias(bias, right.shape()[1]))
    return nb::none();
  const Plan product = kernels::matmul(left.tensor(), right.weights(), kCapacity);
  if (product.refusal()) return nb::none();
  const std::vector<float> sums = floats_of(product);
  return result_of(pair(Elementwise::Add, {product.shape(), sums}, bias.tensor()), product.shape(),
                   bias);
}

nb::object attention(const PlainTensor& query, const PlainTensor& key, const PlainTensor& value,
                     const std::optional<PlainTensor>& mask, double dropout, bool causal,
                     std::optional<double> scale, bool groups) {
  if (!are_usual(query, key, value) || query.shape().size() != 4 || key.shape().size() != 4 ||
      (!groups && query.shape()[1] != key.shape()[1]) || dropout != 0 ||
      (mask && mask->type() != DType::Bool))
    return nb::none();
  kernels::AttentionOptions options{.causal = causal};
  if (mask) options.mask = {mask->shape(), viewed_as<const std::uint8_t>(mask->bytes())};
  if (scale) options.scale = narrowed(*scale);
  return result_of(
      kernels::attention(query.tensor(), key.tensor(), value.tensor(), options, kCapacity),
      query.shape(), query);
}

nb::object layer_norm(const PlainTensor& input, const Shape& shape, const PlainTensor& weight,
                      const PlainTensor& bias, double eps) {
  if (!are_usual(input, weight, bias) || !std::ranges::equal(shape, input.shape().last(1)))
    return nb::none();
  const Matrix rows = rows_of(input);
  return result_of(
      kernels::layer_norm(input.as(rows), weight.tensor(), bias.tensor(), narrowed(eps), kCapacity),
      input.shape(), input);
}

nb::object mean(const PlainTensor& input, int64_t dim, bool keepdim) {
  if (!are_usual(input) || dim != -1 || !keepdim) return nb::none();
  const Matrix rows = rows_of(input);
  const Plan sum = kernels::sum_dims(input.as(rows), std::array<int64_t, 1>{1}, false, kCapacity);
  if (sum.refusal()) return nb::none();
  const std::vector<float> sums = floats_of(sum);
  const std::array count{narrowed(static_cast<double>(rows[1]))};
  return result_of(pair(Elementwise::Divide, {sum.shape(), sums}, {{}, count}),
                   with_last(input.shape(), 1), input);
}

nb::object power(const PlainTensor& input, std::variant<int64_t, double> exponent) {
  const auto is = [&](int wanted) {
    return std::visit([=](auto given) { return given == wanted; }, exponent);
  };
  if (!are_usual(input) || !(is(2) || is(3))) return nb::none();
  const std::array line{input.size()};
  const Plan square = pair(Elementwise::Mul, input.as(line), input.as(line));
  if (is(2) || square.refusal()) return result_of(square, input.shape(), input);
  const std::vector<float> squares = floats_of(square);
  return result_of(pair(Elementwise::Mul, {line, squares}, input.as(line)), input.shape(), input);
}

template <kernels::Unary kFunction>
nb::object apply(const PlainTensor& input) {
  if (!are_usual(input)) return nb::none();
  const std::array line{input.size()};
  return result_of(kernels::unary(kFunction, input.as(line), kCapacity), input.shape(), input);
}

nb::object silu(const PlainTensor& input, bool inplace) {
  return inplace ? nb::none() : apply<kernels::Unary::Silu>(input);
}

nb::object gelu(const PlainTensor& input, std::string_view approximate) {
  if (approximate == "tanh") return apply<kernels::Unary::GeluTanh>(input);
  return approximate == "none" ? apply<kernels::Unary::Gelu>(input) : nb::none();
}

/// Under PyTorch's names, for the functions and for their parameters.
void define_all(nb::module_ module) {
  const auto add = [&](const char* name, auto function, const auto&... parameters) {
    module.def(name, function, parameters...);
    module.def(name, [](const nb::args& /*args*/, const nb::kwargs& /*kwargs*/) {});
  };
  add("linear", linear, "input"_a, "weight"_a, "bias"_a = nb::none());
  add("addmm", addmm);
  add("scaled_dot_product_attention", attention, "query"_a, "key"_a, "value"_a,
      "attn_mask"_a = nb::none(), "dropout_p"_a = 0.0, "is_causal"_a = false, nb::kw_only(),
      "scale"_a = nb::none(), "enable_gqa"_a = false);
  add("layer_norm", layer_norm, "input"_a, "normalized_shape"_a, "weight"_a, "bias"_a, "eps"_a);
  add("mean", mean, "input"_a, "dim"_a, "keepdim"_a);
  add("pow", power);
  add("rsqrt", apply<kernels::Unary::Rsqrt>);
  add("tanh", apply<kernels::Unary::Tanh>);
  add("silu", silu, "input"_a, "inplace"_a);
  add("gelu", gelu, "input"_a, nb::kw_only(), "approximate"_a = "none");
}

}  // namespace
}  // namespace direct

void define_torch_calls(nb::module_& module) { direct::define_all(module.def_submodule("_torch")); }

}  // namespace tensorlaws::python
