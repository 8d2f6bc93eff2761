// Internal: holds exp_left and log_left to the oracle on all 2^32 words, on each instruction set.
//
// It also lists the words whose double result is within 4 ulp of the border between two floats.
// Only there can another C library, if it errs by less than 2 ulp, give another word.
#include <fmt/format.h>
#include <tensorlaws/kernels.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "base/f32.h"
#include "case/word.h"

namespace tensorlaws {
namespace {

struct Function {
  const char* name;
  kernels::Elementwise operation;
  float (*specified)(float);
  double (*in_doubles)(double);
};

constexpr std::int64_t kBlock = 1 << 14;

bool is_at_border(double result) {
  constexpr double kMargin = 0x1p-50;
  return !std::isnan(result) &&
         static_cast<float>(result * (1 - kMargin)) != static_cast<float>(result * (1 + kMargin));
}

/// Gives how many words are wrong.
int check_block(const Function& function, std::int64_t block) {
  std::vector<float> words(kBlock);
  std::vector<float> due(kBlock);
  for (std::int64_t at = 0; at < kBlock; ++at) {
    words[at] = word_of(block * kBlock + at);
    due[at] = function.specified(words[at]);
    if (std::isfinite(due[at]) && is_at_border(function.in_doubles(words[at]))) {
      fmt::print("border {} {:#010x}\n", function.name, bits_of(words[at]));
    }
  }
  const kernels::Tensor input{std::span(&kBlock, 1), words};
  const kernels::Plan plan = kernels::elementwise(function.operation, input, input);
  std::vector<float> out(kBlock);
  int wrong = 0;
  for (const std::string_view instruction_set : kernels::instruction_sets()) {
    plan.run(out, {.splits = 0, .instruction_set = instruction_set});
    for (std::int64_t at = 0; at < kBlock; ++at) {
      if (oracle::f32::same_result(out[at], due[at])) continue;
      if (wrong++ == 0)
        fmt::print("WRONG {} {:#010x} {}\n", function.name, bits_of(words[at]), instruction_set);
    }
  }
  return wrong;
}

}  // namespace
}  // namespace tensorlaws

int main() {
  using namespace tensorlaws;
  using enum kernels::Elementwise;
  std::atomic<std::int64_t> wrong = 0;
  for (const Function& function : {Function{"exp_left", ExpLeft, oracle::f32::exp, std::exp},
                                   Function{"log_left", LogLeft, oracle::f32::log, std::log}}) {
    kernels::default_executor().run((std::int64_t{1} << 32) / kBlock, [&](std::int64_t block) {
      wrong += check_block(function, block);
    });
  }
  fmt::print("{} wrong words\n", wrong.load());
  return wrong == 0 ? 0 : 1;
}
