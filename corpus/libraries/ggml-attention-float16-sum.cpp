// On the CPU, ggml's flash attention keeps its sum of float16 values in float16, even with
// GGML_PREC_F32. Every value here is 1, so the result must be 1 whatever the weights are.
// Link with -lggml-cpu -lggml-base. It exits with status 1 while the fault is there.
#include <ggml-cpu.h>
#include <ggml.h>

#include <cmath>
#include <cstdio>
#include <random>

namespace {

// One query, as in decoding. Its logits are normal, with the deviation `spread`.
float attend(int keys, float spread, ggml_type type) {
  constexpr int head = 64;
  ggml_context* context = ggml_init({size_t{64} << 20, nullptr, false});
  ggml_tensor* query = ggml_set_f32(ggml_new_tensor_2d(context, GGML_TYPE_F32, head, 1), spread);
  ggml_tensor* key = ggml_new_tensor_2d(context, type, head, keys);
  ggml_tensor* value = ggml_set_f32(ggml_new_tensor_2d(context, type, head, keys), 1);
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (int at = 0; at < head * keys; ++at) ggml_set_f32_1d(key, at, normal(random));

  ggml_tensor* out = ggml_flash_attn_ext(context, query, key, value, nullptr, 0.125F, 0, 0);
  ggml_flash_attn_ext_set_prec(out, GGML_PREC_F32);
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, out);
  ggml_graph_compute_with_ctx(context, graph, 1);
  const float result = ggml_get_f32_1d(out, 0);
  ggml_free(context);
  return result;
}

}  // namespace

int main() {
  ggml_cpu_init();
  bool wrong = false;
  for (const float spread : {0.0F, 1.0F, 3.0F}) {
    for (const int keys : {512, 4096, 32768}) {
      const float narrow = attend(keys, spread, GGML_TYPE_F16);
      std::printf("spread %g, %5d keys: %.4f in float16, and %.4f in float32\n", spread, keys,
                  narrow, attend(keys, spread, GGML_TYPE_F32));
      wrong |= !(std::fabs(narrow - 1) < 0.01F);
    }
  }
  return wrong;
}
