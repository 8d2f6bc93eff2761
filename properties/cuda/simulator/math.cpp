#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

namespace tensorlaws::kernels {
namespace {

/// CUDA states 1 ulp from the true result, and so does the C library.
constexpr std::int64_t kUlps = 2;

double towards_border(double result) {
  const double word = static_cast<float>(result);
  if (!std::isfinite(word) || word == result) return result;
  const bool grows = std::abs(result) > std::abs(word);
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(result) + (grows ? kUlps : -kUlps));
}

}  // namespace

double exp(double x) { return towards_border(std::exp(x)); }
double log(double x) { return towards_border(std::log(x)); }

}  // namespace tensorlaws::kernels
