#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

namespace tensorlaws::kernels {
namespace {

/// CUDA and the C library are each documented to be within 1 ulp of the true result.
constexpr std::int64_t kUlps = 2;

double towards_border(double result) {
  const double rounded = static_cast<float>(result);
  if (!std::isfinite(rounded) || rounded == result) return result;
  const bool grows = std::abs(result) > std::abs(rounded);
  return std::bit_cast<double>(std::bit_cast<std::int64_t>(result) + (grows ? kUlps : -kUlps));
}

}  // namespace

double exp(double x) { return towards_border(std::exp(x)); }
double log(double x) { return towards_border(std::log(x)); }

}  // namespace tensorlaws::kernels
