// The CPU's peak arithmetic rate in registers, with and without FMA. The two are equal if additions
// have their own pipes; otherwise the unfused rate is half.
#include <benchmark/benchmark.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/peak.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorlaws::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Keeps the compiler from sharing one product among all the sums.
template <class Vector>
HWY_INLINE void make_opaque([[maybe_unused]] Vector& vector) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  asm volatile("" : "+m"(vector));
#elif HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#else
  asm volatile("" : "+w"(vector.raw));
#endif
}

/// Returns the number of floating-point operations done.
template <bool kFused>
double spin() {
  // Enough to hide the latency, and few enough for sixteen registers.
  constexpr int kSums = 12;
  constexpr int kIterations = 100000;
  const hn::ScalableTag<float> d;
  auto factor = hn::Set(d, 1.0F);
  hn::Vec<decltype(d)> sums[kSums];
  HWY_UNROLL(12)
  for (auto& sum : sums) sum = factor;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    HWY_UNROLL(12)
    for (auto& sum : sums) {
      make_opaque(factor);
      sum = kFused ? hn::MulAdd(factor, factor, sum) : hn::Add(sum, hn::Mul(factor, factor));
      make_opaque(sum);
    }
  }
  return 2.0 * kSums * kIterations * static_cast<double>(hn::Lanes(d));
}

double spin_either(bool fused) { return fused ? spin<true>() : spin<false>(); }

}  // namespace
}  // namespace tensorlaws::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorlaws::bench {
namespace {

HWY_EXPORT(spin_either);

void peak(benchmark::State& state, bool fused) {
  double operations = 0;
  for ([[maybe_unused]] auto iteration : state)
    operations += HWY_DYNAMIC_DISPATCH(spin_either)(fused);
  state.counters["flops"] = {operations, benchmark::Counter::kIsRate};
}

BENCHMARK_CAPTURE(peak, fused, true)->UseRealTime()->Threads(1)->ThreadPerCpu();
BENCHMARK_CAPTURE(peak, unfused, false)->UseRealTime()->Threads(1)->ThreadPerCpu();

}  // namespace
}  // namespace tensorlaws::bench
#endif
