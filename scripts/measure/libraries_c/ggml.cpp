// ggml's CPU backend, in float32 and float16.
#include <ggml-cpu.h>
#include <ggml.h>
#include <tensorlaws/plugin.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>

namespace {

using Tensor = ggml_tensor*;

ggml_type type_of(const DLTensor& tensor) {
  if (tensor.dtype.code == kDLInt) return GGML_TYPE_I32;
  if (tensor.dtype.code == kDLBfloat) return GGML_TYPE_BF16;
  return tensor.dtype.bits == 16 ? GGML_TYPE_F16 : GGML_TYPE_F32;
}

// Uses the caller's memory, so that a read past its end is seen. ggml lists axes from the last.
Tensor wrap(ggml_context* context, const DLTensor& tensor) {
  int64_t sizes[4] = {1, 1, 1, 1};
  for (int at = 0; at < tensor.ndim; ++at) sizes[at] = tensor.shape[tensor.ndim - 1 - at];
  ggml_set_no_alloc(context, true);
  const Tensor wrapped = ggml_new_tensor(context, type_of(tensor), 4, sizes);
  ggml_set_no_alloc(context, false);
  wrapped->data = tensor.data;
  return wrapped;
}

Tensor widened(ggml_context* context, Tensor tensor) {
  return tensor->type == GGML_TYPE_F32 ? tensor : ggml_cast(context, tensor, GGML_TYPE_F32);
}

Tensor transposed(ggml_context* context, Tensor tensor) {
  return ggml_cont(context, ggml_transpose(context, tensor));
}

// left @ right.T. Only the weights, on the right, broadcast.
Tensor product(ggml_context* context, Tensor left, Tensor right) {
  if (left->ne[2] % right->ne[2] != 0 || left->ne[3] % right->ne[3] != 0) return nullptr;
  return ggml_mul_mat(context, right, left);
}

Tensor attention(ggml_context* context, const tensorlaws_call& call, Tensor query, Tensor key) {
  const std::string_view op = call.op;
  const int64_t queries = query->ne[1], keys = key->ne[1];
  Tensor mask = nullptr;
  if (op != "attention") {
    mask = ggml_new_tensor_2d(context, GGML_TYPE_F16, keys, queries);
    for (int64_t at = 0; at < queries * keys; ++at) {
      const bool seen = op == "attention_causal"
                            ? at % keys <= at / keys
                            : static_cast<const bool*>(call.inputs[3].data)[at];
      static_cast<ggml_fp16_t*>(mask->data)[at] = ggml_fp32_to_fp16(seen ? 0 : -INFINITY);
    }
  }
  const float scale = 1 / std::sqrt(static_cast<float>(query->ne[0]));
  const Tensor result = ggml_flash_attn_ext(context, widened(context, query), key,
                                            wrap(context, call.inputs[2]), mask, scale, 0, 0);
  ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
  return ggml_cont(context, ggml_permute(context, result, 0, 2, 1, 3));
}

Tensor permuted(ggml_context* context, const tensorlaws_call& call, Tensor in) {
  const int rank = call.inputs[0].ndim;
  const auto axis = [&](int64_t given) { return rank == 0 ? 0 : rank - 1 - (given + rank) % rank; };
  int to[4] = {0, 1, 2, 3};
  if (const tensorlaws_argument* axes = tensorlaws_find(&call, "axes")) {
    for (int at = 0; at < rank; ++at) to[axis(axes->integers[at])] = axis(at);
  } else {
    std::swap(to[axis(tensorlaws_integer(&call, "dim0"))],
              to[axis(tensorlaws_integer(&call, "dim1"))]);
  }
  return ggml_cont(context, ggml_permute(context, in, to[0], to[1], to[2], to[3]));
}

// Null where ggml has no such kernel. It would abort on those.
Tensor build(ggml_context* context, const tensorlaws_call& call, Tensor out) {
  const std::string_view op = call.op;
  const Tensor a = wrap(context, call.inputs[0]);
  const Tensor b = wrap(context, call.inputs[call.input_count > 1]);
  const int rank = call.inputs[0].ndim;

  if (op == "matmul_nt") return product(context, a, b);
  if (op == "matmul")
    return product(context, a, call.inputs[1].ndim == 1 ? b : transposed(context, b));
  if (op == "add" || op == "sub" || op == "mul" || op == "divide") {
    if (!ggml_can_repeat(b, a)) return nullptr;
    return (op == "add"   ? ggml_add
            : op == "sub" ? ggml_sub
            : op == "mul" ? ggml_mul
                          : ggml_div)(context, a, b);
  }
  if (op.ends_with("_left") && !ggml_are_same_shape(a, out)) return nullptr;
  if (op == "negate_left") return ggml_neg(context, a);
  if (op == "relu_left") return ggml_relu(context, a);
  if (op == "exp_left") return ggml_exp(context, a);
  if (op == "log_left") return ggml_log(context, a);
  if (op == "sum") return ggml_sum(context, a);
  if (op == "broadcast_to") return ggml_repeat(context, a, out);
  if (op == "permute" || op == "transpose") return permuted(context, call, a);
  if (op == "index_select") {
    if (rank > 2 || (call.dim + rank) % rank != 0) return nullptr;
    return ggml_get_rows(context, rank == 2 ? a : ggml_reshape_2d(context, a, 1, a->ne[0]), b);
  }
  if (op == "gelu") return ggml_gelu_erf(context, a);
  if (op == "gelu_tanh") return ggml_gelu(context, a);
  if (op == "silu") return ggml_silu(context, a);
  if (op == "silu_backward") return ggml_silu_back(context, a, b);
  if (op == "swiglu") return ggml_swiglu_split(context, a, b);
  if (op.starts_with("attention")) return attention(context, call, a, b);

  if (a->type != GGML_TYPE_F32) return nullptr;
  if (op == "matmul_tn") return ggml_out_prod(context, b, a);
  if (op == "reduce_to") return ggml_repeat_back(context, a, out);
  if (op == "sum_dims") {
    const tensorlaws_argument& axes = *tensorlaws_find(&call, "axes");
    const bool last = rank > 0 && axes.integer_count == 1 && (axes.integers[0] + 1) % rank == 0;
    return last ? ggml_sum_rows(context, a) : nullptr;
  }
  if (op == "softmax") return ggml_soft_max(context, a);
  if (op == "softmax_backward") return ggml_soft_max_ext_back(context, a, b, 1, 0);
  if (op == "rms_norm") return ggml_mul(context, ggml_rms_norm(context, a, 1e-6F), b);
  if (op == "layer_norm") {
    return ggml_add(context, ggml_mul(context, ggml_norm(context, a, 1e-5F), b),
                    wrap(context, call.inputs[2]));
  }
  return nullptr;
}

}  // namespace

// relu gives +0 for all that is not positive.
const char* tensorlaws_describe() {
  return R"({"name": "ggml", "order": "any", "index_dtype": "int32", "alignment": 16,
    "ops": ["matmul", "matmul_nt", "matmul_tn", "add", "sub", "mul", "divide", "negate_left",
            "relu_left", "exp_left", "log_left", "sum", "sum_dims", "reduce_to", "broadcast_to",
            "permute", "transpose", "index_select", "softmax", "softmax_backward", "layer_norm",
            "rms_norm", "gelu", "gelu_tanh", "silu", "silu_backward", "swiglu", "attention",
            "attention_causal", "attention_masked"],
    "allowances": [{"name": "zero-sign", "ops": ["relu_left"]}],
    "limits": {"min_extent": 1, "max_elements": 1048576}})";
}

int tensorlaws_run(const tensorlaws_call* call) {
  // Room for a few tensors of max_elements. It is kept, since fresh pages would take most of the
  // time.
  constexpr size_t room = size_t{64} << 20;
  static void* const arena = std::aligned_alloc(64, room);
  ggml_context* context = ggml_init({room, arena, false});
  const Tensor out = wrap(context, *call->output);
  Tensor result = build(context, *call, out);
  int status = TENSORLAWS_UNSUPPORTED;
  if (result) {
    // Products, lookups and attention always give float32.
    if (result->type != out->type) result = ggml_cast(context, result, out->type);
    result->data = out->data;
    ggml_cgraph* graph = ggml_new_graph_custom(context, 32, false);
    ggml_build_forward_expand(graph, result);
    ggml_cplan plan = ggml_graph_plan(graph, 1, nullptr);
    // Not from the arena, because attention with a long head needs more than it has.
    const auto work = std::make_unique_for_overwrite<uint8_t[]>(plan.work_size);
    plan.work_data = work.get();
    status = ggml_graph_compute(graph, &plan) == GGML_STATUS_SUCCESS ? 0 : TENSORLAWS_REFUSED;
  }
  ggml_free(context);
  return status;
}
