// The harnesses that generate a case from libFuzzer's bytes and judge it.
#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "campaign/harness/harness.h"
#include "engine/generate/features.h"
#include "engine/run/report/report.h"
#include "engine/run/saved.h"
#include "engine/run/triage.h"
#include "engine/support/error.h"

namespace tensorlaws::harness {
namespace {

/// libFuzzer counts these as coverage.
__attribute__((section("__libfuzzer_extra_counters"))) std::array<std::uint8_t, 1 << 15>
    feature_seen;

void mark(std::uint64_t feature) { feature_seen[feature % feature_seen.size()] = 1; }

std::size_t hand_over(const Bytes& bytes, std::span<std::uint8_t> out) {
  const std::size_t size = std::min(bytes.size(), out.size());
  std::copy_n(bytes.begin(), size, out.begin());
  return size;
}

class CaseHarness : public Fuzzed {
 public:
  explicit CaseHarness(const Focus& focus)
      : ops_(focus.ops.begin(), focus.ops.end()), focus_(focus) {}

  void prepare() override {
    std::erase_if(ops_, [](const Op& op) { return !declaration().has(op); });
    if (ops_.empty())
      throw UserError("{} declares none of this harness's ops", options().target.text());
    focus_.ops = ops_;
    focus_.target = &declaration();
  }

  int run(InputBytes input) override {
    const Case test = expanded(case_from(input, focus_));
    // The oracle is ten times slower under the sanitizers. A campaign diagnoses a case later.
    const Verdict verdict = judge(test, runner(),
                                  {.budget = {.steps = 0x1p20},
                                   .diagnoses = !options().in_campaign,
                                   .known = options().known});
    activity().add(test, verdict, declaration());
    if (verdict.skip) return -1;
    if (!verdict.finding) {
      for (const std::uint64_t feature : features_of(test)) mark(feature);
      return 0;
    }
    save_or_exit([&] { report(input, *verdict.finding); });
    if (!options().in_campaign) abort_saved();
    return -1;  // Keeps the input out of the corpus.
  }

  void save_crash(InputBytes input, const Finding& finding) override {
    // This runs in the supervisor, which has not called `prepare` yet.
    prepare();
    const Case test = expanded(case_from(input, focus_));
    // Which of its calls the harness died in is not known.
    std::vector<const Case*> calls{&test};
    for (const Case& earlier : test.after) calls.push_back(&earlier);
    Verdict verdict{.op = test.request.op};
    const bool is_known = std::ranges::any_of(calls, [&](const Case* called) {
      const Specified specified(called->request);
      KnownMatches matches(*options().known, *called, specified);
      const bool covered = matches.cover(finding.kind);
      verdict.known = matches.uses();
      return covered;
    });
    activity().tally.add(verdict);
    if (!is_known) report(input, finding);
  }

  std::size_t mutate(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed) override {
    return hand_over(tensorlaws::mutate({buffer.data(), size}, focus_, seed), buffer);
  }

  std::size_t cross(InputBytes one, InputBytes other, std::span<std::uint8_t> out,
                    unsigned seed) override {
    return hand_over(tensorlaws::cross(one, other, focus_, seed), out);
  }

 private:
  /// In a campaign only the first case of each key is saved, and the others are counted.
  void report(InputBytes input, const Finding& finding) {
    Reported reported{.failing = case_from(input, focus_), .finding = finding};
    reported.subject = {options().target, declaration().rules_for(*reported.failing.request.op),
                        options().overrides};
    const std::string key = key_of(reported.failing, finding.kind);
    ++activity().hits[key];
    if (!saved_.insert(key).second) return;
    reported.subject.sanitized = finding.kind == Kind::Crash || finding.kind == Kind::Leak;
    record(reported, "libFuzzer");
    reported.file =
        options().out / (options().in_campaign ? Path(key + ".json") : file_name_for(reported));
    const std::string text = format_finding(reported);
    std::fputs(text.c_str(), stderr);
    if (reported.finding.log.empty()) reported.finding.log = text;
    save(reported, Path(reported.file));
  }

  std::vector<Op> ops_;
  Focus focus_;
  std::set<std::string> saved_;
};

}  // namespace

std::unique_ptr<Fuzzed> make_case_harness(std::string_view name) {
  if (name == "plans") {  // Invalid requests, and the order of their refusals.
    return std::make_unique<CaseHarness>(
        Focus{.largest = Scale::Small, .corrupted = Frequency::Always, .split = Frequency::Never});
  }
  if (name == "windows") {
    return std::make_unique<CaseHarness>(
        Focus{.corrupted = Frequency::Never, .split = Frequency::Always});
  }
  const std::vector<Op> family = built_in_ops().family(name);
  return family.empty() ? nullptr : std::make_unique<CaseHarness>(Focus{.ops = family});
}

}  // namespace tensorlaws::harness
