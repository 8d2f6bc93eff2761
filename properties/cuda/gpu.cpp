#include "cuda/gpu.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "engine/judge/judge.h"
#include "engine/run/report/report.h"
#include "engine/spec/spec.h"
#include "engine/support/text.h"
#include "engine/target/kernel_binding.h"
#include "engine/target/observe.h"
#include "engine/target/worker.h"
#include "engine/tensor/float_bits.h"
#include "engine/tensor/seeded.h"
#include "testing/property.h"
#include "testing/target.h"

namespace tensorlaws::testing {
namespace {

bool is_gpu_real() { return std::getenv("TENSORLAWS_REAL_GPU") != nullptr; }

/// For the processes that start from now on.
void choose_gpu() {
  if (!is_gpu_real()) setenv("LD_LIBRARY_PATH", TENSORLAWS_SIMULATOR, 1);
}

}  // namespace

Runner& cuda_runner() {
  choose_gpu();
  static WorkerRunner runner({.target = "cuda", .program = TENSORLAWS_PROGRAM});
  return runner;
}

void ensure_same_as_cpu(const Case& test) {
  const kernels::Plan plan = plan_kernel(invocation_of(test), KernelInputs(test.request));
  const Job job = job_with_shape(test, Dims(plan.shape().begin(), plan.shape().end()));
  Values expected(job.slots(0));
  run_plan(plan, test.request.window, expected, {});
  const Observation observation = observe(cuda_runner(), job, Seconds(600));
  ENSURE(!observation.runs.empty());
  for (const Run& run : observation.runs) {
    ENSURE(run.answer == Shapes{job.outputs[0].shape} && !run.stray_write);
    for (std::size_t at = 0; at < expected.size(); ++at) {
      const float value = run.outputs[0][at].as_float();
      if (bits_of(value) == bits_of(expected[at]) ||
          (std::isnan(value) && std::isnan(expected[at])))
        continue;
      falsified(fmt::format("slot {} is {}, and the CPU's is {}: {}", at, value, expected[at],
                            save_failure(test)));
    }
  }
}

void ensure_on_gpu(const Case& test) {
  const Verdict verdict = judge(test, cuda_runner(), {.budget = {.timeout = Seconds(600)}});
  if (verdict.finding) {
    falsified(format_finding({test, *verdict.finding, {"cuda"}}) + save_failure(test));
  }
  ENSURE(!verdict.skip);
  if (verdict.sampled) ensure_same_as_cpu(expanded(test));
}

GpuShell::GpuShell() { choose_gpu(); }

void GpuShell::build_plugin(std::string_view source) const {
  const std::string root = quote_for_shell(TENSORLAWS_SOURCE);
  const std::string compiler =
      is_gpu_real()
          ? "nvcc -arch=native -Xcompiler -fPIC"
          : fmt::format("c++ -std=c++20 -fPIC -I {}/properties/cuda/simulator -x c++", root);
  const std::string libraries =
      is_gpu_real() ? ""
                    : fmt::format("-L {} -lcuda_simulator", quote_for_shell(TENSORLAWS_SIMULATOR));
  expect(0, fmt::format("{0} -O2 -shared -I {1}/fuzz/include {1}/{2} -o mine.so {3}", compiler,
                        root, source, libraries));
}

}  // namespace tensorlaws::testing
