// Internal: a digest of the kernels' answers to a fixed set of cases, for each instruction set.
// scripts/test-same-words compares those of different compilers and machines.
//
// usage: digest COUNT [CASE_FILE...]
// The set is the first COUNT cases of `check --seed 1`, then those in the files.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "case/file.h"
#include "case/word.h"
#include "generate/generate.h"
#include "ops/kernel_inputs.h"

namespace tensorlaws {
namespace {

class Digests {
 public:
  void add(const Case& request) {
    const kernels::Plan plan = request.op->plan(request, KernelInputs(request));
    for (std::size_t at = 0; at < sums_.size(); ++at) {
      const auto mix = [&](std::uint64_t number) { sums_[at] = random_bits(sums_[at], number); };
      if (const auto refusal = plan.refusal()) {
        mix(static_cast<std::uint64_t>(*refusal));
        continue;
      }
      std::ranges::for_each(plan.shape(), mix);
      Values output(request.window ? request.window->slots() : plan.cells());
      run_plan(
          plan, request, output,
          {.splits = request.schedule.splits, .instruction_set = kernels::instruction_sets()[at]});
      // Which NaN arithmetic makes is the hardware's choice.
      const bool copies = request.op->specify(request)->copies;
      for (const float word : output) mix(std::isnan(word) && !copies ? 0x7FC00000 : bits_of(word));
    }
  }

  /// Gives whether all are equal.
  bool print() const {
    for (std::size_t at = 0; at < sums_.size(); ++at) {
      fmt::print("{:016x} {}\n", sums_[at], kernels::instruction_sets()[at]);
    }
    return std::ranges::count(sums_, sums_.front()) == std::ssize(sums_);
  }

 private:
  std::vector<std::uint64_t> sums_ = std::vector<std::uint64_t>(kernels::instruction_sets().size());
};

bool digest(const std::vector<std::string>& arguments) {
  Digests digests;
  for (std::uint64_t number = 0; number < std::stoull(arguments.at(0)); ++number) {
    SeededChoices choices(1, number);
    digests.add(expanded(generate(choices)));
  }
  for (const std::string& file : std::span(arguments).subspan(1)) {
    for (const Case& request : read_cases(file).cases) digests.add(expanded(request));
  }
  return digests.print();
}

}  // namespace
}  // namespace tensorlaws

int main(int count, char** arguments) {
  try {
    return tensorlaws::digest({arguments + 1, arguments + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
