#include "judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "case/seeded.h"
#include "extension/environment.h"
#include "judge/call.h"
#include "judge/conduct.h"
#include "judge/specified.h"
#include "judge/words.h"

namespace tensorlaws {
namespace {

std::optional<Finding> check_expected_answer(const Expectation& expect,
                                             const Specified& specified) {
  const std::optional<Refusal> refusal = specified.refusal();
  const Answer due = refusal ? Answer(std::unexpect, *refusal) : specified.expected_shape();
  const Answer claimed = expect ? expect->shape : Answer(std::unexpect, expect.error());
  if (claimed == due) return std::nullopt;
  return Finding{
      Kind::Expect,
      {fmt::format("the file expects {}; the specification gives {}", show(claimed), show(due))}};
}

bool is_avoided(const Case& request, const Effort& effort) {
  if (effort.avoided.empty()) return false;
  const Specified specified(request);
  const Excuses fitting(*effort.known, request, specified);
  return std::ranges::any_of(
             fitting.uses(),
             [&](const KnownUse& use) { return effort.avoided.contains(use.entry); }) ||
         std::ranges::any_of(request.after,
                             [&](const Case& earlier) { return is_avoided(earlier, effort); });
}

Verdict judge_expanded(const Case& request, Runner& runner, const Effort& effort) {
  const Declaration& target = runner.declaration();
  const Specified specified(request);
  Verdict verdict{.skip = why_not_sent(target, request, specified.specification()),
                  .refusal = specified.refusal()};
  if (!verdict.skip && is_avoided(request, effort)) verdict.skip = Skip::Known;
  if (verdict.skip) return verdict;
  const Job job = job_for(request, specified, target);
  const Observation observation = call(job, runner, effort, verdict);
  if (verdict.skip) return verdict;

  const oracle::DefaultEnvironment environment;
  // A crash belongs to the request whose call it ended.
  std::optional<Specified> earlier;
  const Case& blamed =
      observation.failed_earlier != nullptr ? *observation.failed_earlier : request;
  const Specified& of_blamed = &blamed == &request ? specified : earlier.emplace(blamed);
  Excuses excuses(*effort.known, blamed, of_blamed);
  bool has_words = !verdict.refusal && !observation.failure;
  for (Finding& finding : check_conduct(job, specified, target, observation)) {
    has_words &= finding.kind != Kind::Refusal && finding.kind != Kind::Shape;
    if (!verdict.finding && !excuses.cover(finding.kind)) verdict.finding = std::move(finding);
  }
  if (!verdict.finding && request.expect)
    verdict.finding = check_expected_answer(*request.expect, specified);
  if (!verdict.finding && has_words) {
    const Rules rules = target.rules_for(*request.op);
    check_words({job, specified, observation.runs, rules}, effort, excuses, verdict);
  }
  verdict.known = excuses.uses();
  if (verdict.finding) verdict.finding->facts = facts_of_case(blamed, of_blamed);
  if (verdict.finding && observation.failure && effort.on_failure)
    effort.on_failure(request, *verdict.finding);
  return verdict;
}

}  // namespace

Verdict judge(const Case& request, Runner& runner, const Effort& effort) {
  if (request.huge) {
    // One at a time, since each may need all the memory that there is.
    static std::mutex turn;
    const std::scoped_lock lock(turn);
    Verdict verdict = judge_expanded(expanded(request), runner, effort);
    runner.memory().trim();
    return verdict;
  }
  const auto is_seeded = [](const Input& input) { return input.seeded.has_value(); };
  if (request.after.empty() && std::ranges::none_of(request.inputs, is_seeded)) {
    return judge_expanded(request, runner, effort);
  }
  return judge_expanded(expanded(request), runner, effort);
}

}  // namespace tensorlaws
