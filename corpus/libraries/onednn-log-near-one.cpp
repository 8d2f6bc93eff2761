// oneDNN's float32 log has an absolute error of a few millionths, also where the result is smaller
// than that. Link with -ldnnl. It exits with status 1 while the fault is there.
#include <array>
#include <cmath>
#include <cstdio>
#include <oneapi/dnnl/dnnl.hpp>

int main() {
  std::array<float, 6> in{0.99999994F, 0.999999F, 0.9999F, 0.99F, 1.0001F, 2}, out{};
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  const dnnl::memory::desc row({in.size()}, dnnl::memory::data_type::f32,
                               dnnl::memory::format_tag::a);
  dnnl::eltwise_forward(
      {cpu, dnnl::prop_kind::forward_inference, dnnl::algorithm::eltwise_log, row, row, 0.0F, 0.0F})
      .execute(stream, {{DNNL_ARG_SRC, dnnl::memory(row, cpu, in.data())},
                        {DNNL_ARG_DST, dnnl::memory(row, cpu, out.data())}});
  stream.wait();

  bool wrong = false;
  for (size_t at = 0; at < in.size(); ++at) {
    const double due = std::log(double{in[at]});
    std::printf("log(%.9g) is %.9g, where %.9g is due\n", in[at], out[at], due);
    // oneDNN's own tests allow this relative error.
    wrong |= !(std::fabs(out[at] / due - 1) < 4e-5);
  }
  return wrong;
}
