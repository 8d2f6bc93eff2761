#include "judge/judge.h"

#include <algorithm>

#include "case/seeded.h"
#include "case/word.h"
#include "extension/environment.h"
#include "judge/call.h"
#include "judge/conduct.h"
#include "judge/diagnose.h"
#include "judge/slots.h"
#include "judge/specified.h"
#include "storage/model.h"
#include "storage/refinement.h"

namespace tensorlaws {
namespace {

/// The program builds real trees, which is too slow for more.
constexpr std::uint64_t kMaxProgramElements = 1 << 10;
constexpr double kMaxProgramSteps = 1 << 13;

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

/// Compares the specified words with every other account of them.
class WordCheck {
 public:
  WordCheck(const Case& request, const Specified& specified, const std::vector<Run>& runs,
            const Values* expected)
      : specified_(specified), runs_(runs), expected_(expected) {
    const auto is_small = [](const Input& input) {
      return data_size(input) <= kMaxProgramElements;
    };
    if (!request.large && std::ranges::all_of(request.inputs, is_small) &&
        specified.slots() <= kMaxProgramElements && specified.steps() <= kMaxProgramSteps) {
      program_ =
          specified.output().by_program(specified.window(), request.schedule.splits.value_or(0));
    }
  }

  std::optional<Finding> check(std::uint64_t slot) const {
    const float word = specified_.word(slot);
    if (program_) {
      const int depth = specified_.window().depth;
      const std::optional<float> built =
          oracle::model::observe(depth, *program_, oracle::refinement::route(depth, slot));
      if (!built || !specified_.same(slot, *built, word)) {
        return wrong(Kind::Oracle, slot, word, "the oracle's program makes {} {}",
                     built.value_or(0));
      }
    }
    for (const Run& run : runs_) {
      if (specified_.same(slot, run.output[slot], word)) continue;
      Finding finding = wrong(Kind::Value, slot, word, "{} is {}", run.output[slot]);
      finding.variant = distinguish(run, runs_);
      return finding;
    }
    if (expected_ != nullptr && !specified_.same(slot, (*expected_)[slot], word)) {
      return wrong(Kind::Expect, slot, word, "the file expects {} to be {}", (*expected_)[slot]);
    }
    return std::nullopt;
  }

 private:
  Finding wrong(Kind kind, std::uint64_t slot, float word,
                fmt::format_string<std::string, std::string> claim, float got) const {
    Finding finding{kind,
                    {fmt::format(claim, specified_.show_slot(slot), show(got)) +
                     "; the specification gives " + show(word)}};
    if (slot >= specified_.cells()) return finding;
    finding.cell = specified_.window().base + slot;
    if (const auto cause = diagnose(specified_.output().derive(*finding.cell), word, got)) {
      finding.lines.push_back(*cause);
    }
    return finding;
  }

  const Specified& specified_;
  const std::vector<Run>& runs_;
  const Values* expected_;
  std::optional<oracle::Array<float>> program_;
};

Verdict judge_expanded(const Case& request, Runner& runner, const Effort& effort) {
  const Specified specified(request);
  Verdict verdict{.refusal = specified.refusal()};
  const Job job = job_for(request, specified);
  const Observation observation = call(job, specified, runner, effort);

  const oracle::DefaultEnvironment environment;
  verdict.finding = check_conduct(job, specified, observation);
  if (!verdict.finding && request.expect) {
    verdict.finding = check_expected_answer(*request.expect, specified);
  }
  if (verdict.finding || verdict.refusal) return verdict;

  const Values* expected = request.expect ? &(*request.expect)->values : nullptr;
  std::vector<const Values*> claims;
  claims.reserve(observation.runs.size() + 1);
  for (const Run& run : observation.runs) claims.push_back(&run.output);
  if (expected != nullptr) claims.push_back(expected);
  const std::vector<std::uint64_t> slots = choose_slots(request, specified, claims, effort.steps);
  verdict.sampled = slots.size() < specified.slots();
  const WordCheck words(request, specified, observation.runs, expected);
  for (const std::uint64_t slot : slots) {
    ++verdict.cells;
    verdict.finding = words.check(slot);
    if (verdict.finding) break;
  }
  return verdict;
}

}  // namespace

Verdict judge(const Case& request, Runner& runner, const Effort& effort) {
  const auto is_seeded = [](const Input& input) { return input.seeded.has_value(); };
  if (request.after.empty() && std::ranges::none_of(request.inputs, is_seeded)) {
    return judge_expanded(request, runner, effort);
  }
  return judge_expanded(expanded(request), runner, effort);
}

}  // namespace tensorlaws
