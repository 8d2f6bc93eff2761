#include "testing/target.h"

#include <fmt/format.h>

#include <cstdlib>

#include "engine/case/file.h"
#include "engine/run/report/report.h"
#include "engine/spec/spec.h"
#include "engine/target/worker.h"
#include "engine/tensor/seeded.h"
#include "testing/property.h"

namespace tensorlaws::testing {

std::string target_name() {
  const char* name = std::getenv("TENSORLAWS_TARGET");
  return name == nullptr ? "kernels" : name;
}

Runner& target_runner() {
  static WorkerRunner runner({.target = target_name(), .program = TENSORLAWS_PROGRAM});
  return runner;
}

Verdict ensure_agreement(const Case& test) {
  Verdict verdict = judge(test, target_runner());
  if (verdict.finding) {
    about(test);
    falsified(format_finding({test, *verdict.finding, {target_name()}}) + verdict.finding->log);
  }
  return verdict;
}

Verdict require_agreement(const Case& test) {
  try {
    return ensure_agreement(test);
  } catch (const std::runtime_error& error) {
    falsified(fmt::format("{}\nits case: {}", error.what(), save_failure(test)));
  }
}

Job job_with_shape(const Case& test, const Dims& output) {
  return {.test = test,
          .outputs = {{DType::Float32, output, contiguous_strides(output)}},
          .poisons = {test.request, Poison::Signalling}};
}

Input dense_input(Dims shape, std::uint64_t seed) {
  Input input{std::move(shape), Values{}, Seeded{"dense", seed}};
  expand(input);
  return input;
}

Case parse_case(std::string_view text) {
  return parse_cases(fmt::format(R"({{"format": 1, "cases": [{}]}})", text), built_in_ops())
      .cases.at(0);
}

}  // namespace tensorlaws::testing
