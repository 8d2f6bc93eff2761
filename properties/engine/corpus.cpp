// The corpus can catch faults: each of its cases exposes the planted fault that it was made for.
#include <fmt/format.h>

#include <algorithm>

#include "engine/case/file.h"
#include "engine/run/triage.h"
#include "faults/fault.h"
#include "testing/catch.h"

namespace tensorlaws::testing {
namespace {

CaseFile corpus_file(std::string_view folder, std::string_view name) {
  return read_cases(fmt::format("{}/corpus/{}/{}.json", TENSORLAWS_SOURCE, folder, name),
                    built_in_ops());
}

std::optional<Finding> run_on(std::string_view fault, const Case& test) {
  RunSettings settings;
  settings.worker = {.target = fmt::format("fault:{}", fault), .program = TENSORLAWS_PROGRAM};
  return reproduce(test, settings);
}

TEST_CASE("each planted fault has its smallest trigger in the corpus") {
  for (const Fault& fault : all_faults()) {
    if (std::ranges::count(process_faults(), fault.name, &Fault::name) > 0) continue;
    CAPTURE(fault.name);
    const Case trigger = corpus_file("faults", fault.name).cases.at(0);
    // A race shows only with lucky timing, so try several times.
    std::optional<Finding> finding;
    for (int round = 0; round < 50 && !finding; ++round) finding = run_on(fault.name, trigger);
    REQUIRE(finding);
    // AddressSanitizer stops a stray write before a guard can show it.
    const std::string_view kind = name(finding->kind);
    const std::string& recorded = trigger.finding.value().kind;
    CHECK((kind == recorded || (kind == "crash" && recorded == "guard")));
  }
}

TEST_CASE("each witness catches the shortcut that it is against") {
  const std::vector<std::pair<std::string_view, std::string_view>> pairs{
      {"flushed-subnormals", "flushed-subnormals"}, {"fold-from-first-term", "matmul-first-term"},
      {"fused-multiply-add", "matmul-fused"},       {"max-for-relu", "relu-by-max"},
      {"reciprocal", "reciprocal-divide"},          {"skipped-zero", "matmul-skips-zeros"}};
  for (const auto& pair : pairs) {
    CAPTURE(pair.first);
    CHECK(std::ranges::any_of(corpus_file("witnesses", pair.first).cases, [&](const Case& witness) {
      return run_on(pair.second, witness).has_value();
    }));
  }
}

}  // namespace
}  // namespace tensorlaws::testing
