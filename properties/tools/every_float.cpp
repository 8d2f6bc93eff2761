// Internal: holds exp_left and log_left to the oracle on all 2^32 values, on each instruction set.
// With --cuda, on the GPU instead.
//
// It also lists the values whose double result is within 4 ulp of the border between two floats.
// Only there can another C library, if it errs by less than 2 ulp, give another value.
#include <fmt/format.h>
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <mutex>
#include <vector>

#include "base/f32.h"
#include "engine/tensor/float_bits.h"
#include "tools/on_gpu.h"

namespace tensorlaws {
namespace {

struct Function {
  const char* name;
  float (*specified)(float);
  double (*in_doubles)(double);
};

constexpr std::int64_t kBlock = 1 << 20;

bool is_at_border(double result) {
  constexpr double kMargin = 0x1p-50;
  return !std::isnan(result) &&
         static_cast<float>(result * (1 - kMargin)) != static_cast<float>(result * (1 + kMargin));
}

/// Gives how many values are wrong.
int check_block(const Function& function, std::int64_t block, bool on_gpu) {
  Values values(kBlock);
  Values expected(kBlock);
  for (std::int64_t at = 0; at < kBlock; ++at) {
    values[at] = float_of(block * kBlock + at);
    expected[at] = function.specified(values[at]);
    if (std::isfinite(expected[at]) && is_at_border(function.in_doubles(values[at]))) {
      fmt::print("border {} {:#010x}\n", function.name, bits_of(values[at]));
    }
  }
  const Case test{
      {.op = built_in_ops().named(function.name), .inputs = {{{kBlock}, values}, {{}, Values{0}}}}};
  Values out(kBlock);
  int wrong = 0;
  const auto compare = [&](std::string_view where) {
    for (std::int64_t at = 0; at < kBlock; ++at) {
      if (oracle::f32::same_result(out[at], expected[at])) continue;
      if (wrong++ == 0)
        fmt::print("WRONG {} {:#010x} {}\n", function.name, bits_of(values[at]), where);
    }
  };
  if (on_gpu) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    PlanOnGpu(test).run(out);
    compare("cuda");
    return wrong;
  }
  const kernels::Plan plan = plan_kernel(invocation_of(test), KernelInputs(test.request));
  for (const std::string_view instruction_set : kernels::instruction_sets()) {
    plan.run(out, {.splits = 0, .instruction_set = instruction_set});
    compare(instruction_set);
  }
  return wrong;
}

bool check_all(bool on_gpu) {
  std::atomic<std::int64_t> wrong = 0;
  for (const Function& function : {Function{"exp_left", oracle::f32::exp, std::exp},
                                   Function{"log_left", oracle::f32::log, std::log}}) {
    kernels::default_executor().run((std::int64_t{1} << 32) / kBlock, [&](std::int64_t block) {
      wrong += check_block(function, block, on_gpu);
    });
  }
  fmt::print("{} wrong values\n", wrong.load());
  return wrong == 0;
}

}  // namespace
}  // namespace tensorlaws

int main(int count, char** arguments) {
  try {
    return tensorlaws::check_all(count > 1 && std::string_view(arguments[1]) == "--cuda") ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
