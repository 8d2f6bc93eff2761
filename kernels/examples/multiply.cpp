#include <tensorlaws/kernels.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  namespace kernels = tensorlaws::kernels;

  const std::array<std::int64_t, 2> a_shape{2, 3};
  const std::array<std::int64_t, 1> b_shape{3};
  const std::vector<float> a{1, 2, 3, 4, 5, 6};
  const std::vector<float> b{1, 10, 100};

  const kernels::Plan plan = kernels::matmul({a_shape, a}, {b_shape, b});
  if (const auto refusal = plan.refusal()) {
    std::cerr << "refused: " << kernels::name(*refusal) << '\n';
    return 1;
  }
  std::vector<float> out(plan.cells());
  plan.run(out);
  std::cout << out[0] << ' ' << out[1] << '\n';  // 321 654
}
