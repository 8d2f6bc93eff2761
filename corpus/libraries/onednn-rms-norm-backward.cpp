// oneDNN's backward pass of RMS normalization subtracts the mean of the gradient, which is right
// only for layer normalization. This compares it with differences of oneDNN's own forward pass.
// Link with -ldnnl. It exits with status 1 while the fault is there.
#include <array>
#include <cmath>
#include <cstdio>
#include <oneapi/dnnl/dnnl.hpp>

int main() {
  using Row = std::array<float, 4>;
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  const dnnl::memory::desc row({1, 4}, dnnl::memory::data_type::f32, dnnl::memory::format_tag::ab);
  const auto wrap = [&](Row& values) { return dnnl::memory(row, cpu, values.data()); };
  const auto flags = dnnl::normalization_flags::rms_norm;
  const dnnl::layer_normalization_forward::primitive_desc forward(
      cpu, dnnl::prop_kind::forward_training, row, row, 1e-6F, flags);
  const dnnl::memory variance(forward.variance_desc(), cpu);
  const auto sum_of_outputs = [&](Row input) {
    Row output{};
    dnnl::layer_normalization_forward(forward).execute(
        stream,
        {{DNNL_ARG_SRC, wrap(input)}, {DNNL_ARG_DST, wrap(output)}, {DNNL_ARG_VARIANCE, variance}});
    stream.wait();
    return output[0] + output[1] + output[2] + output[3];
  };

  // The mean is zero, so the documentation's "assuming the mean is zero" holds too.
  Row input{1, -1, 2, -2}, ones{1, 1, 1, 1}, gradient{};
  sum_of_outputs(input);
  dnnl::layer_normalization_backward(
      {cpu, dnnl::prop_kind::backward_data, row, row, row, 1e-6F, flags, forward})
      .execute(stream, {{DNNL_ARG_SRC, wrap(input)},
                        {DNNL_ARG_VARIANCE, variance},
                        {DNNL_ARG_DIFF_DST, wrap(ones)},
                        {DNNL_ARG_DIFF_SRC, wrap(gradient)}});
  stream.wait();

  bool wrong = false;
  for (int at = 0; at < 4; ++at) {
    Row above = input, below = input;
    above[at] += 0.01F;
    below[at] -= 0.01F;
    const float slope = (sum_of_outputs(above) - sum_of_outputs(below)) / 0.02F;
    std::printf("the gradient is %.4f, and the slope %.4f\n", gradient[at], slope);
    wrong |= !(std::fabs(gradient[at] - slope) < 0.01F);
  }
  return wrong;
}
