#include "engine/judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "engine/judge/call.h"
#include "engine/judge/call_checks.h"
#include "engine/judge/specified.h"
#include "engine/judge/value_checks.h"
#include "engine/tensor/seeded.h"
#include "extension/environment.h"

namespace tensorlaws {
namespace {

std::optional<Finding> check_expected_answer(const Expectation& expect,
                                             const Specified& specified) {
  Answer expected = specified.refusal() ? Answer(std::unexpect, *specified.refusal()) : Shapes{};
  for (const SpecifiedOutput& output : specified.outputs())
    expected->push_back(output.expected_shape());
  Answer claimed = expect ? Shapes{} : Answer(std::unexpect, expect.error());
  for (std::size_t at = 0; expect && at < expect->size(); ++at)
    claimed->push_back((*expect)[at].shape);
  if (claimed == expected) return std::nullopt;
  return Finding{Kind::Expect,
                 {fmt::format("the file expects {}; the specification gives {}", show(claimed),
                              show(expected))}};
}

bool is_avoided(const Case& test, const JudgeSettings& judging) {
  if (judging.avoided.empty()) return false;
  const Specified specified(test.request);
  const KnownMatches fitting(*judging.known, test, specified);
  return std::ranges::any_of(
             fitting.uses(),
             [&](const KnownUse& use) { return judging.avoided.contains(use.entry); }) ||
         std::ranges::any_of(test.after,
                             [&](const Case& earlier) { return is_avoided(earlier, judging); });
}

Verdict judge_call(const Case& test, Runner& runner, const JudgeSettings& judging,
                   bool is_all_written) {
  const Declaration& target = runner.declaration();
  const Specified specified(test.request);
  Verdict verdict{.op = test.request.op,
                  .skip = why_not_sent(target, test.request, specified.specification()),
                  .refusal = specified.refusal()};
  if (!verdict.skip && is_avoided(test, judging)) verdict.skip = Skip::Known;
  if (verdict.skip) return verdict;
  const Job job = job_for(test, specified, target);
  const Observation observation = call(job, runner, judging, verdict);
  if (verdict.skip) return verdict;

  const oracle::DefaultEnvironment environment;
  // A crash in an earlier call is attributed to that call's request.
  std::optional<Specified> earlier;
  const Case& blamed = observation.failed_earlier != nullptr ? *observation.failed_earlier : test;
  const Specified& of_blamed = &blamed == &test ? specified : earlier.emplace(blamed.request);
  KnownMatches matches(*judging.known, blamed, of_blamed);
  bool has_values = !verdict.refusal && !observation.failure;
  for (Finding& finding : check_call(job, specified, target, observation)) {
    has_values &= finding.kind != Kind::Refusal && finding.kind != Kind::Shape;
    if (!verdict.finding && !matches.cover(finding.kind)) verdict.finding = std::move(finding);
  }
  if (!verdict.finding && test.expect)
    verdict.finding = check_expected_answer(*test.expect, specified);
  if (!verdict.finding && has_values) {
    const Rules rules = target.rules_for(*test.request.op);
    for (const SpecifiedOutput& output : specified.outputs()) {
      if (verdict.finding) break;
      check_values({job, output, observation.runs, rules, is_all_written}, judging, matches,
                   verdict);
    }
  }
  verdict.known = matches.uses();
  if (verdict.cells > 0) {
    verdict.dimensions = target.usage.names_of(*test.request.op);
    verdict.sizes = target.usage.sizes_in(test.request).value();
  }
  if (verdict.finding) verdict.finding->facts = facts_of_case(blamed, of_blamed);
  if (verdict.finding && observation.failure && judging.hooks.on_failure)
    judging.hooks.on_failure(test, *verdict.finding);
  return verdict;
}

bool finds_unwritten(const Verdict& verdict) {
  return verdict.finding && verdict.finding->kind == Kind::Unwritten;
}

/// Arithmetic changes a signalling NaN, but may give any other poison back, as `out += x` does. So
/// a cell is called unwritten only if it keeps a signalling one too. Float8 has so few values that
/// a kernel may compute any of them, so there a cell must keep two poisons.
Verdict judge_expanded(const Case& test, Runner& runner, const JudgeSettings& judging) {
  Verdict verdict = judge_call(test, runner, judging, false);
  const Poison telling = is_float8(test.request.out_type) ? Poison::Faint : Poison::Signalling;
  if (!finds_unwritten(verdict) || test.layout.poison == telling || test.request.huge)
    return verdict;
  Case again = test;
  again.layout.poison = telling;
  JudgeSettings brief = judging;
  brief.diagnoses = false;
  brief.hooks.affords = nullptr;
  if (finds_unwritten(judge_call(again, runner, brief, false))) return verdict;
  brief.diagnoses = judging.diagnoses;
  Verdict written = judge_call(test, runner, brief, true);
  const bool fails_again =
      written.finding || std::ranges::any_of(written.known, &KnownUse::occurred);
  return fails_again ? written : verdict;
}

}  // namespace

Verdict judge(const Case& test, Runner& runner, const JudgeSettings& judging) {
  if (test.request.huge) {
    // One at a time, since each may need all the memory that there is.
    static std::mutex turn;
    const std::scoped_lock lock(turn);
    Verdict verdict = judge_expanded(expanded(test), runner, judging);
    runner.memory().trim();
    return verdict;
  }
  const auto is_seeded = [](const Input& input) { return input.seeded.has_value(); };
  if (test.after.empty() && std::ranges::none_of(test.request.inputs, is_seeded)) {
    return judge_expanded(test, runner, judging);
  }
  return judge_expanded(expanded(test), runner, judging);
}

}  // namespace tensorlaws
