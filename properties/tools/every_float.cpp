// Internal: holds the vectorised functions to the oracle on all 2^32 values, on each instruction
// set.
//
// usage: every_float [--cuda | FUNCTION...]
// With --cuda it checks exp_left and log_left on the GPU instead.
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
#include "engine/spec/program/functions.h"
#include "engine/tensor/float_bits.h"
#include "fused/call.h"
#include "tools/on_gpu.h"

namespace tensorlaws {
namespace {

struct Function {
  const char* name;
  UnaryFunction in_doubles;
  /// The oracle's, where Bend has the function. Any other is that in doubles, rounded.
  float (*of_built_in_op)(float) = nullptr;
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
    const double wide = function.in_doubles(values[at]);
    expected[at] = function.of_built_in_op != nullptr ? function.of_built_in_op(values[at])
                                                      : static_cast<float>(wide);
    if (std::isfinite(expected[at]) && is_at_border(wide)) {
      fmt::print("border {} {:#010x}\n", function.name, bits_of(values[at]));
    }
  }
  const FusedCall call{function.name, {{{kBlock}, values}}};
  Case test;
  if (function.of_built_in_op != nullptr)
    test.request = {built_in_ops().named(function.name), {call.inputs[0], {{}, Values{0}}}};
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
  const kernels::Plan plan = test.request.op
                                 ? plan_kernel(invocation_of(test), KernelInputs(test.request))
                                 : plan_fused(call);
  for (const std::string_view instruction_set : kernels::instruction_sets()) {
    plan.run(out, {.splits = 0, .instruction_set = instruction_set});
    compare(instruction_set);
  }
  return wrong;
}

bool check_all(std::vector<std::string> names) {
  const std::vector<Function> functions{{"exp_left", std::exp, oracle::f32::exp},
                                        {"log_left", std::log, oracle::f32::log},
                                        {"sigmoid", unary_function(Primitive::Sigmoid)},
                                        {"tanh", unary_function(Primitive::Tanh)},
                                        {"erf", unary_function(Primitive::Erf)}};
  const bool on_gpu = std::erase(names, "--cuda") > 0;
  if (names.empty()) {
    for (const Function& function : functions) {
      if (!on_gpu || function.of_built_in_op != nullptr) names.emplace_back(function.name);
    }
  }
  std::atomic<std::int64_t> wrong = 0;
  for (const std::string& name : names) {
    const auto function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) throw std::invalid_argument("unknown function " + name);
    kernels::default_executor().run((std::int64_t{1} << 32) / kBlock, [&](std::int64_t block) {
      wrong += check_block(*function, block, on_gpu);
    });
  }
  fmt::print("{} wrong values\n", wrong.load());
  return wrong == 0;
}

}  // namespace
}  // namespace tensorlaws

int main(int count, char** arguments) {
  try {
    return tensorlaws::check_all({arguments + 1, arguments + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
