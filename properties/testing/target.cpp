#include "testing/target.h"

#include <fmt/format.h>

#include <cstdlib>

#include "case/file.h"
#include "case/seeded.h"
#include "ops/op.h"
#include "report/report.h"
#include "targets/worker.h"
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

Verdict ensure_agreement(const Case& request) {
  Verdict verdict = judge(request, target_runner());
  if (verdict.finding) {
    about(request);
    falsified(format_finding({request, *verdict.finding, {target_name()}}) + verdict.finding->log);
  }
  return verdict;
}

Verdict require_agreement(const Case& request) {
  try {
    return ensure_agreement(request);
  } catch (const std::runtime_error& error) {
    falsified(fmt::format("{}\nits case: {}", error.what(), save_failure(request)));
  }
}

Input dense_input(Dims shape, std::uint64_t seed) {
  Input input{std::move(shape), Values{}, Seeded{"dense", seed}};
  expand(input);
  return input;
}

Case parse_case(std::string_view text) {
  return parse_cases(fmt::format(R"({{"format": 1, "cases": [{}]}})", text)).cases.at(0);
}

}  // namespace tensorlaws::testing
