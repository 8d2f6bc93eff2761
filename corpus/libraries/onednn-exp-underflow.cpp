// oneDNN's float32 exp gives 0 near -87, where the result is tiny but still a normal float.
// Link with -ldnnl. It exits with status 1 while the fault is there.
#include <array>
#include <cmath>
#include <cstdio>
#include <oneapi/dnnl/dnnl.hpp>

int main() {
  std::array<float, 3> in{-86.9F, -87, -87.3F}, out{};
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  const dnnl::memory::desc row({in.size()}, dnnl::memory::data_type::f32,
                               dnnl::memory::format_tag::a);
  dnnl::eltwise_forward(
      {cpu, dnnl::prop_kind::forward_inference, dnnl::algorithm::eltwise_exp, row, row, 0.0F, 0.0F})
      .execute(stream, {{DNNL_ARG_SRC, dnnl::memory(row, cpu, in.data())},
                        {DNNL_ARG_DST, dnnl::memory(row, cpu, out.data())}});
  stream.wait();

  bool wrong = false;
  for (size_t at = 0; at < in.size(); ++at) {
    const double due = std::exp(double{in[at]});
    std::printf("exp(%.9g) is %.9g, where %.9g is due\n", in[at], out[at], due);
    wrong |= !(std::fabs(out[at] / due - 1) < 1e-5);
  }
  return wrong;
}
