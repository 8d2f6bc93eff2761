// Built with -ffast-math, it must still get the specified bits from the kernels and the oracle.
#include <tensorlaws/kernels.h>
#include <tensorlaws/plugin.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstdio>

#include "extension/environment.h"
#include "tensor/batched_laws.h"
#include "tensor/dot_fold.h"

namespace {

using Pair = std::array<float, 2>;

bool both_give(std::uint32_t bits, const Pair& a, const Pair& b) {
  namespace oracle = tensorlaws::oracle;
  const std::array<std::int64_t, 1> shape{2};
  std::array<float, 1> out{};
  tensorlaws::kernels::matmul({shape, a}, {shape, b}).run(out);

  const oracle::DefaultEnvironment environment;
  const oracle::List<oracle::dot_fold::Factors> factors{{a[0], b[0]}, {a[1], b[1]}};
  const auto from_kernels = std::bit_cast<std::uint32_t>(out[0]);
  const auto from_oracle = std::bit_cast<std::uint32_t>(oracle::dot_fold::dot_fold(factors, 0));
  std::printf("%08x %08x, and %08x is due\n", from_kernels, from_oracle, bits);
  return from_kernels == bits && from_oracle == bits;
}

}  // namespace

int main() {
  const bool unfused = both_give(0, {-0x1.002p0F, 0x1.001p0F}, {1, 0x1.001p0F});
  const bool unflushed = both_give(0x00400000, {0x1p-126F, 0}, {0.5F, 0});
  return unfused && unflushed ? 0 : 1;
}
