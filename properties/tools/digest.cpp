// Internal: a digest of the kernels' answers to a fixed set of cases, for each instruction set.
// scripts/test-same-bits compares those of different compilers and machines.
//
// usage: digest [--cuda] COUNT [CASE_FILE...]
// The set is the first COUNT cases of `check --seed 1`, then those in the files. Then come
// about COUNT trials in mixes of float32, float16 and bfloat16, the trials of each conversion,
// the weights of a perceptron after 100 steps of training, and COUNT / 10 calls of fused kernels.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/case/file.h"
#include "engine/generate/generate.h"
#include "engine/target/executors.h"
#include "engine/target/kernel_binding.h"
#include "engine/tensor/float_bits.h"
#include "fused/random_call.h"
#include "kernels/halves/memory.h"
#include "kernels/halves/trials.h"
#include "tools/on_gpu.h"
#include "tools/perceptron.h"

namespace tensorlaws {
namespace {

struct Digest {
  /// An instruction set, or "cuda".
  std::string_view name;
  std::uint64_t sum = 0;

  void add(const Case& test) {
    if (name == "cuda") {
      PlanOnGpu planned(test);
      return add(test, planned.plan(), [&](Values& output) { planned.run(output); });
    }
    const kernels::Plan plan = plan_kernel(invocation_of(test), KernelInputs(test.request));
    add(test, plan, [&](Values& output) {
      run_plan(plan, test.request.window, output,
               {.splits = test.schedule.splits, .instruction_set = name});
    });
  }

  void add(const halves::Trial& trial, const halves::Inputs& inputs) {
    const halves::Array output = name == "cuda"
                                     ? run_on_gpu(trial, inputs, the_gpu())
                                     : run_on_cpu(trial, inputs, {.instruction_set = name});
    for (std::size_t at = 0; at < output.size(); ++at) {
      const bool computed_nan = output.type.is_nan(output[at]) && !trial.request.copies;
      sum = random_bits(sum, computed_nan ? 0x7FC00000 : output[at]);
    }
  }

  /// The tape runs only on the CPU, so a GPU's digest gets the weights of the best instruction set.
  void add_perceptron() {
    for (const int threads : {1, 3}) {
      PlainThreads executor(threads);
      Perceptron perceptron{32, 70, 50};
      perceptron.train({.splits = threads - 1,
                        .executor = &executor,
                        .instruction_set = name == "cuda" ? "" : name});
      for (const KernelTape::Value& parameter : perceptron.parameters) {
        for (const float weight : parameter.values) sum = random_bits(sum, bits_of(weight));
      }
    }
  }

  /// These too run only on the CPU.
  void add(const FusedCall& call) {
    const kernels::Plan plan = plan_fused(call);
    Values output(plan.cells());
    plan.run(output, {.instruction_set = name == "cuda" ? "" : name});
    for (const float value : output)
      sum = random_bits(sum, std::isnan(value) ? 0x7FC00000 : bits_of(value));
  }

 private:
  void add(const Case& test, const kernels::Plan& plan, const std::function<void(Values&)>& run) {
    const auto mix = [&](std::uint64_t number) { sum = random_bits(sum, number); };
    if (const auto refusal = plan.refusal()) return mix(static_cast<std::uint64_t>(*refusal));
    std::ranges::for_each(plan.shape(), mix);
    Values output(test.request.window ? test.request.window->slots() : plan.cells());
    run(output);
    // The bits of a computed NaN depend on the hardware.
    const bool copies = specify(test.request)->front().copies;
    for (const float value : output)
      mix(std::isnan(value) && !copies ? 0x7FC00000 : bits_of(value));
  }
};

/// Gives whether all digests are equal.
bool digest(std::vector<std::string> arguments) {
  std::vector<Digest> digests;
  for (const std::string_view name : kernels::instruction_sets()) digests.push_back({name});
  if (std::erase(arguments, "--cuda") > 0) digests.push_back({"cuda"});
  const auto add = [&](const Case& test) {
    for (Digest& digest : digests) digest.add(test);
  };
  const std::uint64_t count = std::stoull(arguments.at(0));
  for (std::uint64_t number = 0; number < count; ++number) {
    SeededChoices choices(1, number);
    add(expanded(generate(choices)));
  }
  for (const std::string& file : std::span(arguments).subspan(1)) {
    for (const Case& test : read_cases(file, built_in_ops()).cases) add(expanded(test));
  }
  const auto add_trials = [&](const halves::Trials& trials) {
    for (const halves::Trial& trial : trials) {
      const halves::Inputs inputs = inputs_of(trial);
      for (Digest& digest : digests) digest.add(trial, inputs);
    }
    return trials.size();
  };
  for (std::uint64_t round = 0, done = 0; done < count; ++round) {
    done += add_trials(halves::draw_trials(1, round));
  }
  add_trials(halves::conversion_trials());
  std::ranges::for_each(digests, &Digest::add_perceptron);
  for (std::uint64_t number = 0; number < count / 10; ++number) {
    SeededChoices choices(1, number);
    const FusedCall call = draw_fused_call(choices, choices.pick(fused_ops()));
    for (Digest& digest : digests) digest.add(call);
  }
  for (const auto& [name, sum] : digests) fmt::print("{:016x} {}\n", sum, name);
  return std::ranges::count(digests, digests.front().sum, &Digest::sum) == std::ssize(digests);
}

}  // namespace
}  // namespace tensorlaws

int main(int count, char** arguments) {
  try {
    return tensorlaws::digest({arguments + 1, arguments + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
