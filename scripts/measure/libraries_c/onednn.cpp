// oneDNN's primitives on the CPU, in float32 and bfloat16.
#include <tensorlaws/plugin.h>

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace {

using dnnl::algorithm;
using dnnl::memory;
using dnnl::prop_kind;
using Dims = memory::dims;

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

struct View {
  explicit View(const DLTensor& tensor)
      : data(tensor.data),
        type(tensor.dtype.bits == 32          ? memory::data_type::f32
             : tensor.dtype.code == kDLBfloat ? memory::data_type::bf16
                                              : memory::data_type::f16),
        shape(tensor.shape, tensor.shape + tensor.ndim),
        strides(tensor.strides, tensor.strides + tensor.ndim) {}

  int rank() const { return static_cast<int>(shape.size()); }

  // oneDNN has no rank 0, and broadcasts only between equal ranks.
  View at_rank(int wanted) const {
    View view = *this;
    while (view.rank() < std::max(wanted, 1)) view = view.with_axis(0);
    return view;
  }

  // The new stride is that of a dense tensor, since other strides select slower kernels.
  View with_axis(int axis) const {
    View view = *this;
    view.strides.insert(view.strides.begin() + axis,
                        axis < rank() ? shape[axis] * strides[axis] : 1);
    view.shape.insert(view.shape.begin() + axis, 1);
    return view;
  }

  View swapped(int a, int b) const {
    View view = *this;
    std::swap(view.shape[a], view.shape[b]);
    std::swap(view.strides[a], view.strides[b]);
    return view;
  }

  memory::desc desc() const { return {shape, type, strides}; }
  operator memory() const { return {desc(), cpu(), data}; }

  void* data;
  memory::data_type type;
  Dims shape, strides;
};

int execute(const dnnl::primitive& primitive, const std::unordered_map<int, memory>& arguments) {
  dnnl::stream stream(cpu());
  primitive.execute(stream, arguments);
  stream.wait();
  return 0;
}

int product(View left, View right, View out, const DLTensor* bias = nullptr) {
  if (right.rank() == 1) right = right.with_axis(1), out = out.with_axis(out.rank());
  if (left.rank() == 1) left = left.with_axis(0), out = out.with_axis(out.rank() - 1);
  left = left.at_rank(out.rank());
  right = right.at_rank(out.rank());
  std::unordered_map<int, memory> arguments{
      {DNNL_ARG_SRC, left}, {DNNL_ARG_WEIGHTS, right}, {DNNL_ARG_DST, out}};
  memory::desc added;
  if (bias) {
    // A bias cannot enlarge the product.
    if (out.shape != Dims{left.shape[0], right.shape[1]}) return TENSORLAWS_UNSUPPORTED;
    const View view = View(*bias).at_rank(2);
    added = view.desc();
    arguments[DNNL_ARG_BIAS] = view;
  }
  return execute(dnnl::matmul({cpu(), left.desc(), right.desc(), added, out.desc()}), arguments);
}

int binary(algorithm kind, View left, View right, View out) {
  out = out.at_rank(1);
  left = left.at_rank(out.rank());
  right = right.at_rank(out.rank());
  return execute(dnnl::binary({cpu(), kind, left.desc(), right.desc(), out.desc()}),
                 {{DNNL_ARG_SRC_0, left}, {DNNL_ARG_SRC_1, right}, {DNNL_ARG_DST, out}});
}

dnnl::eltwise_forward::primitive_desc unary_plan(prop_kind use, algorithm kind, const View& in) {
  const float alpha = kind == algorithm::eltwise_swish ? 1 : 0;
  return {cpu(), use, kind, in.desc(), in.desc(), alpha, 0.0F};
}

int unary(algorithm kind, View in, View out) {
  out = out.at_rank(1);
  in = in.at_rank(out.rank());
  if (in.shape != out.shape) return TENSORLAWS_UNSUPPORTED;
  return execute(dnnl::eltwise_forward(unary_plan(prop_kind::forward_inference, kind, in)),
                 {{DNNL_ARG_SRC, in}, {DNNL_ARG_DST, out}});
}

int unary_backward(algorithm kind, View gradient, View in, View out) {
  out = out.at_rank(1);
  in = in.at_rank(out.rank());
  gradient = gradient.at_rank(out.rank());
  if (in.shape != gradient.shape) return TENSORLAWS_UNSUPPORTED;
  const auto forward = unary_plan(prop_kind::forward_training, kind, in);
  return execute(dnnl::eltwise_backward({cpu(), kind, out.desc(), gradient.desc(), in.desc(),
                                         forward.get_alpha(), 0.0F, forward}),
                 {{DNNL_ARG_SRC, in}, {DNNL_ARG_DIFF_DST, gradient}, {DNNL_ARG_DIFF_SRC, out}});
}

int sum(const View& in, View out) {
  out = out.at_rank(in.rank());
  // The reduction primitive needs an axis to reduce.
  if (in.at_rank(1).shape == out.shape) return TENSORLAWS_UNSUPPORTED;
  return execute(dnnl::reduction({cpu(), algorithm::reduction_sum, in.desc(), out.desc(), 0, 0}),
                 {{DNNL_ARG_SRC, in}, {DNNL_ARG_DST, out}});
}

int sum_dims(const tensorlaws_call& call, const View& in, View out) {
  const tensorlaws_argument& axes = *tensorlaws_find(&call, "axes");
  if (axes.integer_count == 0 || in.rank() == 0) return sum(in, out);
  if (out.rank() < in.rank()) {
    Dims summed(axes.integers, axes.integers + axes.integer_count);
    for (auto& axis : summed) axis = (axis + in.rank()) % in.rank();
    std::ranges::sort(summed);
    for (const auto axis : summed) out = out.with_axis(axis);
  }
  return sum(in, out);
}

int copy(const View& in, const View& out) {
  const memory from = in.at_rank(1), to = out.at_rank(1);
  return execute(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

int permute(const tensorlaws_call& call, const View& in, const View& out) {
  View moved = in;
  for (int at = 0; at < in.rank(); ++at) {
    const auto axis = (tensorlaws_find(&call, "axes")->integers[at] + in.rank()) % in.rank();
    moved.shape[at] = in.shape[axis];
    moved.strides[at] = in.strides[axis];
  }
  return copy(moved, out);
}

int softmax(algorithm kind, const View& in, const View& out) {
  return execute(
      dnnl::softmax_forward({cpu(), prop_kind::forward_inference, kind, in.desc(), out.desc(), 1}),
      {{DNNL_ARG_SRC, in}, {DNNL_ARG_DST, out}});
}

int softmax_backward(algorithm kind, const View& gradient, const View& result, const View& out) {
  const dnnl::softmax_forward::primitive_desc forward(cpu(), prop_kind::forward_training, kind,
                                                      result.desc(), result.desc(), 1);
  return execute(
      dnnl::softmax_backward({cpu(), kind, out.desc(), gradient.desc(), result.desc(), 1, forward}),
      {{DNNL_ARG_DST, result}, {DNNL_ARG_DIFF_DST, gradient}, {DNNL_ARG_DIFF_SRC, out}});
}

int norm(const tensorlaws_call& call, bool centred, bool backward) {
  using Flags = dnnl::normalization_flags;
  const View in(call.inputs[backward]), weight(call.inputs[backward + 1]), out(call.output[0]);
  const Flags flags = Flags::use_scale | (centred ? Flags::use_shift : Flags::rms_norm);
  const float epsilon = centred ? 1e-5F : 1e-6F;
  const dnnl::layer_normalization_forward::primitive_desc forward(
      cpu(), backward ? prop_kind::forward_training : prop_kind::forward_inference, in.desc(),
      out.desc(), weight.type, epsilon, flags);
  std::unordered_map<int, memory> arguments{
      {DNNL_ARG_SRC, in}, {DNNL_ARG_SCALE, weight}, {DNNL_ARG_DST, out}};
  // The gradients need only the statistics of the forward pass, so there any bias will do.
  if (centred) arguments[DNNL_ARG_SHIFT] = View(call.inputs[2]);
  if (backward) {
    if (centred) arguments[DNNL_ARG_MEAN] = memory(forward.mean_desc(), cpu());
    arguments[DNNL_ARG_VARIANCE] = memory(forward.variance_desc(), cpu());
    arguments[DNNL_ARG_DST] = memory(out.desc(), cpu());
  }
  execute(dnnl::layer_normalization_forward(forward), arguments);
  if (!backward) return 0;

  arguments.erase(DNNL_ARG_DST);
  arguments[DNNL_ARG_DIFF_DST] = View(call.inputs[0]);
  arguments[DNNL_ARG_DIFF_SRC] = out;
  arguments[DNNL_ARG_DIFF_SCALE] = View(call.output[1]);
  if (centred) arguments[DNNL_ARG_DIFF_SHIFT] = View(call.output[2]);
  return execute(dnnl::layer_normalization_backward({cpu(), prop_kind::backward, out.desc(),
                                                     out.desc(), in.desc(), weight.type,
                                                     weight.type, epsilon, flags, forward}),
                 arguments);
}

int run(const tensorlaws_call& call) {
  const std::string_view op = call.op;
  const View a(call.inputs[0]), b(call.inputs[call.input_count > 1]), out(*call.output);
  if (op == "matmul") return product(a, b, out);
  if (op == "matmul_nt") return product(a, b.swapped(0, 1), out);
  if (op == "matmul_tn") return product(a.swapped(0, 1), b, out);
  if (op == "linear") return product(a, b.swapped(0, 1), out, &call.inputs[2]);
  if (op == "add") return binary(algorithm::binary_add, a, b, out);
  if (op == "sub") return binary(algorithm::binary_sub, a, b, out);
  if (op == "mul") return binary(algorithm::binary_mul, a, b, out);
  if (op == "divide") return binary(algorithm::binary_div, a, b, out);
  if (op == "relu_left") return unary(algorithm::eltwise_relu, a, out);
  if (op == "exp_left") return unary(algorithm::eltwise_exp, a, out);
  if (op == "log_left") return unary(algorithm::eltwise_log, a, out);
  if (op == "sum" || op == "reduce_to") return sum(a, out);
  if (op == "sum_dims") return sum_dims(call, a, out);
  if (op == "permute") return permute(call, a, out);
  if (op == "transpose") {
    const View in = a.at_rank(1);
    const auto axis = [&](const char* name) {
      return (tensorlaws_integer(&call, name) + in.rank()) % in.rank();
    };
    return copy(in.swapped(axis("dim0"), axis("dim1")), out);
  }

  const bool backward = op.ends_with("_backward");
  if (op.find("_norm") != op.npos) return norm(call, op.starts_with("layer"), backward);
  if (op.find("softmax") != op.npos) {
    const auto kind = op.starts_with("log") ? algorithm::softmax_log : algorithm::softmax_accurate;
    return backward ? softmax_backward(kind, a, b, out) : softmax(kind, a, out);
  }
  const auto kind = op.starts_with("silu")        ? algorithm::eltwise_swish
                    : op.starts_with("gelu_tanh") ? algorithm::eltwise_gelu_tanh
                                                  : algorithm::eltwise_gelu_erf;
  return backward ? unary_backward(kind, a, b, out) : unary(kind, a, out);
}

}  // namespace

// relu is a maximum, which may give either zero. exp is a short polynomial without subnormals.
const char* tensorlaws_describe() {
  return R"({"name": "oneDNN", "order": "any",
    "ops": ["matmul", "matmul_nt", "matmul_tn", "linear", "add", "sub", "mul", "divide",
            "relu_left", "exp_left", "log_left", "sum", "sum_dims", "reduce_to", "permute",
            "transpose", "softmax", "softmax_backward", "log_softmax", "log_softmax_backward",
            "layer_norm", "layer_norm_backward", "rms_norm", "rms_norm_backward", "gelu",
            "gelu_backward", "gelu_tanh", "gelu_tanh_backward", "silu", "silu_backward"],
    "allowances": [{"name": "zero-sign", "ops": ["relu_left"]},
                   {"name": "approximate-math", "ops": ["exp_left"]},
                   {"name": "flush-subnormals", "ops": ["exp_left"]}],
    "limits": {"min_extent": 1, "max_elements": 1048576}})";
}

int tensorlaws_run(const tensorlaws_call* call) {
  try {
    return run(*call);
  } catch (const dnnl::error& error) {
    // Any other error is a finding, since every request is valid.
    return error.status == dnnl_unimplemented ? TENSORLAWS_UNSUPPORTED : TENSORLAWS_REFUSED;
  }
}
