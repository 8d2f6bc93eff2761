// XNNPACK's operators, as Debian 12 has them, in float32 and float16.
#include <tensorlaws/plugin.h>
#include <xnnpack.h>

#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

// XNNPACK documents that it reads past the end of an input, so each is copied to a longer buffer.
struct Input {
  explicit Input(const DLTensor& tensor)
      : shape(tensor.shape, tensor.shape + tensor.ndim),
        count(tensorlaws_elements(&tensor)),
        bytes(count * tensor.dtype.bits / 8 + XNN_EXTRA_BYTES) {
    std::memcpy(bytes.data(), tensor.data, bytes.size() - XNN_EXTRA_BYTES);
  }

  const float* data() const { return reinterpret_cast<const float*>(bytes.data()); }

  std::vector<size_t> shape;
  size_t count;
  std::vector<char> bytes;
};

// Runs an operator that `created` says was made, after setup(operator, arguments..., no threads).
template <class Setup, class... Arguments>
int finish(xnn_status created, const xnn_operator_t& made, Setup setup, Arguments... arguments) {
  if (created == xnn_status_unsupported_hardware) return TENSORLAWS_UNSUPPORTED;
  if (created != xnn_status_success) return TENSORLAWS_REFUSED;
  const bool done = setup(made, arguments..., nullptr) == xnn_status_success &&
                    xnn_run_operator(made, nullptr) == xnn_status_success;
  xnn_delete_operator(made);
  return done ? 0 : TENSORLAWS_REFUSED;
}

int product(const tensorlaws_call& call, const Input& a, const Input& b, bool half, float* out) {
  const bool nt = std::string_view(call.op) != "matmul";
  // There is one matrix of weights, and one bias for each of its outputs.
  if (b.shape.size() > 2) return TENSORLAWS_UNSUPPORTED;
  const size_t k = a.shape.back(), m = a.count / k, n = b.count / k;
  const Input bias(call.inputs[call.input_count - 1]);
  const bool biased = call.input_count == 3;
  if (biased && bias.shape != std::vector{n}) return TENSORLAWS_UNSUPPORTED;
  xnn_operator_t made = nullptr;
  const auto with = [&](auto create, auto setup) {
    return finish(create(k, n, k, n, b.data(), biased ? bias.data() : nullptr, -INFINITY, INFINITY,
                         nt ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS, &made),
                  made, setup, m, a.data(), out);
  };
  return half ? with(xnn_create_fully_connected_nc_f16, xnn_setup_fully_connected_nc_f16)
              : with(xnn_create_fully_connected_nc_f32, xnn_setup_fully_connected_nc_f32);
}

int run(const tensorlaws_call& call) {
  const std::string_view op = call.op;
  const Input a(call.inputs[0]), b(call.inputs[call.input_count > 1]);
  auto* out = static_cast<float*>(call.output->data);
  const bool half = call.inputs[0].dtype.bits == 16;
  xnn_operator_t made = nullptr;
  const auto binary = [&](auto create, auto setup) {
    return finish(create(-INFINITY, INFINITY, 0, &made), made, setup, a.shape.size(),
                  a.shape.data(), b.shape.size(), b.shape.data(), a.data(), b.data(), out);
  };
  const size_t columns = a.shape.empty() ? 1 : a.shape.back();
  const auto by_rows = [&](auto create, auto setup, auto... bounds) {
    if (a.count != static_cast<size_t>(tensorlaws_elements(call.output))) {
      return int{TENSORLAWS_UNSUPPORTED};
    }
    return finish(create(columns, columns, columns, bounds..., 0, &made), made, setup,
                  a.count / columns, a.data(), out);
  };

  if (op.starts_with("matmul") || op == "linear") return product(call, a, b, half, out);
  if (half) {
    if (op == "add") return binary(xnn_create_add_nd_f16, xnn_setup_add_nd_f16);
    if (op == "mul") return binary(xnn_create_multiply_nd_f16, xnn_setup_multiply_nd_f16);
    if (op != "relu_left") return TENSORLAWS_UNSUPPORTED;
    return by_rows(xnn_create_clamp_nc_f16, xnn_setup_clamp_nc_f16, 0.0F, INFINITY);
  }
  if (op == "add") return binary(xnn_create_add_nd_f32, xnn_setup_add_nd_f32);
  if (op == "sub") return binary(xnn_create_subtract_nd_f32, xnn_setup_subtract_nd_f32);
  if (op == "mul") return binary(xnn_create_multiply_nd_f32, xnn_setup_multiply_nd_f32);
  if (op == "divide") return binary(xnn_create_divide_nd_f32, xnn_setup_divide_nd_f32);
  if (op == "negate_left") return by_rows(xnn_create_negate_nc_f32, xnn_setup_negate_nc_f32);
  if (op == "softmax") return by_rows(xnn_create_softmax_nc_f32, xnn_setup_softmax_nc_f32);
  return by_rows(xnn_create_clamp_nc_f32, xnn_setup_clamp_nc_f32, 0.0F, INFINITY);
}

}  // namespace

// Operators run with subnormals turned off, relu is a clamp, and float16 products sum in float16.
const char* tensorlaws_describe() {
  return R"({"name": "XNNPACK", "order": "any",
    "ops": ["matmul", "matmul_nt", "linear", "add", "sub", "mul", "divide", "negate_left",
            "relu_left", "softmax"],
    "allowances": ["flush-subnormals", {"name": "zero-sign", "ops": ["relu_left"]},
                   {"name": "narrow-accumulator", "ops": ["matmul", "matmul_nt", "linear"]}],
    "limits": {"min_extent": 1, "max_elements": 1048576}})";
}

int tensorlaws_run(const tensorlaws_call* call) {
  static const bool ready = xnn_initialize(nullptr) == xnn_status_success;
  return ready ? run(*call) : TENSORLAWS_UNSUPPORTED;
}
