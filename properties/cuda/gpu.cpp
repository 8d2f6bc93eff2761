#include "cuda/gpu.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "case/seeded.h"
#include "case/word.h"
#include "judge/judge.h"
#include "ops/op.h"
#include "report/report.h"
#include "support/text.h"
#include "targets/observe.h"
#include "targets/worker.h"
#include "testing/property.h"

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

void ensure_words_of_the_cpu(const Case& request) {
  const kernels::Plan plan = request.op->plan(request, KernelInputs(request));
  const Job job{request, Dims(plan.shape().begin(), plan.shape().end()), 0x7F800123};
  Values due(job.slots());
  run_plan(plan, request, due, {});
  const Observation observation = observe(cuda_runner(), job, Seconds(600));
  ENSURE(!observation.runs.empty());
  for (const Run& run : observation.runs) {
    ENSURE(run.answer == *job.shape && !run.trespass);
    for (std::size_t at = 0; at < due.size(); ++at) {
      const float word = run.output[at];
      if (bits_of(word) == bits_of(due[at]) || (std::isnan(word) && std::isnan(due[at]))) continue;
      falsified(fmt::format("slot {} is {}, and the CPU's is {}: {}", at, word, due[at],
                            save_failure(request)));
    }
  }
}

void ensure_on_gpu(const Case& request) {
  const Verdict verdict = judge(request, cuda_runner(), {.timeout = Seconds(600)});
  if (verdict.finding) {
    falsified(format_finding({request, *verdict.finding, {"cuda"}}) + save_failure(request));
  }
  ENSURE(!verdict.skip);
  if (verdict.sampled) ensure_words_of_the_cpu(expanded(request));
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
