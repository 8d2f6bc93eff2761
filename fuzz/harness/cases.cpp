// libFuzzer's entry points for the harnesses that run cases: bytes to the generator to the judge.
#include "harness/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "generate/bytes.h"
#include "generate/features.h"
#include "harness/runtime.h"
#include "report/report.h"
#include "run/saved.h"
#include "run/triage.h"
#include "support/error.h"

namespace tensorlaws::harness {
namespace {

/// libFuzzer counts these as coverage.
__attribute__((section("__libfuzzer_extra_counters"))) std::array<std::uint8_t, 1 << 15>
    feature_seen;

const Focus& the_focus() {
  static std::vector<const Op*> ops;
  static const Focus kFocus = [] {
    Focus narrowed = focus();
    std::ranges::copy_if(narrowed.ops, std::back_inserter(ops),
                         [](const Op* op) { return declaration().has(op); });
    if (ops.empty()) throw UserError("{} declares none of this harness's ops", options().target);
    narrowed.ops = ops;
    narrowed.target = &declaration();
    return narrowed;
  }();
  return kFocus;
}

void mark(std::uint64_t feature) { feature_seen[feature % feature_seen.size()] = 1; }

/// In a campaign only the first case of each key is saved, and the others are counted.
void report(InputBytes input, const Finding& finding) {
  static std::set<std::string> saved;
  Reported reported{.failing = case_from(input, the_focus()), .finding = finding};
  reported.subject = {options().target, declaration().rules_for(*reported.failing.op),
                      options().overrides};
  const std::string key = key_of(reported.failing, finding.kind);
  ++activity().hits[key];
  if (!saved.insert(key).second) return;
  reported.subject.sanitized = finding.kind == Kind::Crash || finding.kind == Kind::Leak;
  record(reported, "libFuzzer");
  reported.file =
      options().out / (options().in_campaign ? Path(key + ".json") : file_name_for(reported));
  const std::string text = format_finding(reported);
  std::fputs(text.c_str(), stderr);
  if (reported.finding.log.empty()) reported.finding.log = text;
  save(reported, Path(reported.file));
}

void report_death(InputBytes input, const Finding& finding) {
  const Case request = expanded(case_from(input, the_focus()));
  // Which of its calls the harness died in is not known.
  std::vector<const Case*> calls{&request};
  for (const Case& earlier : request.after) calls.push_back(&earlier);
  Verdict verdict;
  const bool is_known = std::ranges::any_of(calls, [&](const Case* called) {
    const Specified specified(*called);
    Excuses excuses(*options().known, *called, specified);
    const bool covered = excuses.cover(finding.kind);
    verdict.known = excuses.uses();
    return covered;
  });
  activity().tally.add(verdict);
  if (!is_known) report(input, finding);
}

std::size_t hand_over(const Bytes& bytes, std::uint8_t* out, std::size_t room) {
  const std::size_t size = std::min(bytes.size(), room);
  std::copy_n(bytes.begin(), size, out);
  return size;
}

int run_one(InputBytes input) {
  const Running running(input);
  const Case request = expanded(case_from(input, the_focus()));
  // The oracle is ten times slower under the sanitizers. A campaign diagnoses a case later.
  const Verdict verdict =
      judge(request, runner(),
            {.steps = 0x1p20, .diagnoses = !options().in_campaign, .known = options().known});
  activity().add(request, verdict, declaration());
  if (verdict.skip) return -1;
  if (!verdict.finding) {
    for (const std::uint64_t feature : features_of(request)) mark(feature);
    return 0;
  }
  save_or_exit([&] { report(input, *verdict.finding); });
  if (!options().in_campaign) abort_saved();
  return -1;  // Keeps the input out of the corpus.
}

}  // namespace
}  // namespace tensorlaws::harness

using namespace tensorlaws;
using namespace tensorlaws::harness;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  start(*count, *arguments, report_death);
  save_or_exit(the_focus);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return run_one({data, size});
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  return hand_over(mutate({data, size}, the_focus(), seed), data, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* one, std::size_t one_size,
                                                 const std::uint8_t* other, std::size_t other_size,
                                                 std::uint8_t* out, std::size_t room,
                                                 unsigned seed) {
  return hand_over(cross({one, one_size}, {other, other_size}, the_focus(), seed), out, room);
}
