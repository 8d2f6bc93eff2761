// oneDNN's bfloat16 matmul gives NaN for infinity times one, for some inner sizes.
// Link with -ldnnl. It exits with status 1 while the fault is there.
#include <cstdint>
#include <cstdio>
#include <oneapi/dnnl/dnnl.hpp>
#include <vector>

int main() {
  using dnnl::memory;
  constexpr uint16_t one = 0x3f80, infinity = 0x7f80;
  const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  const auto wrap = [&](memory::dims shape, std::vector<uint16_t>& values) {
    return memory({shape, memory::data_type::bf16, memory::format_tag::ab}, cpu, values.data());
  };

  bool wrong = false;
  for (const int k : {1, 2, 3, 4, 33, 64}) {
    std::vector<uint16_t> left(2 * k, one), right(k * 2, one), out(4);
    left[k - 1] = infinity;
    const memory a = wrap({2, k}, left), b = wrap({k, 2}, right), c = wrap({2, 2}, out);
    const dnnl::matmul::primitive_desc plan(cpu, a.get_desc(), b.get_desc(), c.get_desc());
    dnnl::matmul(plan).execute(stream,
                               {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_DST, c}});
    stream.wait();
    std::printf("k = %d, %s: %04x %04x, where %04x is due; the other row has %04x\n", k,
                plan.impl_info_str(), out[0], out[1], infinity, out[2]);
    wrong |= out[0] != infinity || out[1] != infinity;
  }
  return wrong;
}
