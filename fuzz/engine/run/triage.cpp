#include "engine/run/triage.h"

#include <fmt/format.h>

#include "engine/run/saved.h"
#include "engine/shrink/shrink.h"
#include "engine/spec/spec.h"
#include "engine/support/interrupt.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

/// A race does not show every time.
constexpr int kAttempts = 10;

constexpr double kBriefSteps = 0x1p18;

/// Someone else's target may be slow, or compile each new shape.
constexpr Seconds kMostTimeToShrink{30};

/// Takes the candidate as the finding's case if it fails in a new process.
bool confirm(Reported& reported, const Case& candidate, const RunSettings& settings) {
  std::optional<Finding> finding = reproduce(candidate, settings);
  if (!finding) return false;
  reported.failing = candidate;
  reported.finding = *std::move(finding);
  return true;
}

Case shrink_with(const Reported& reported, const RunSettings& settings, bool new_processes) {
  const Kind kind = reported.finding.kind;
  JudgeSettings judging = settings.judging;
  judging.budget.steps = std::min(judging.budget.steps, JudgeSettings().budget.steps);
  judging.diagnoses = false;
  // Each candidate that still hangs takes the whole timeout, so shorten it. The result is confirmed
  // with the real timeout.
  if (kind == Kind::Hang)
    judging.budget.timeout = std::min(judging.budget.timeout, settings.shortened(Seconds(0.03)));
  // Filling gigabytes takes seconds too, so the first, quick search stops sooner.
  WorkerCommand worker = settings.worker;
  if (kind == Kind::Memory && !new_processes) worker.memory_limit /= 16;
  WorkerRunner runner(worker);
  // Where many cells are wrong, a few of them are enough to see it.
  if (JudgeSettings brief = judging; kind == Kind::Value) {
    brief.budget.steps = std::min(brief.budget.steps, kBriefSteps);
    const Verdict verdict = judge(reported.failing, runner, brief);
    if (verdict.finding && verdict.sampled) judging = brief;
    runner.retire();
  }
  const auto end =
      std::chrono::steady_clock::now() + kMostTimeToShrink * (settings.uses_gpu() ? 10 : 1);
  return shrink(reported.failing, *settings.shapes, [&](const Case& candidate) {
    if (!settings.declaration.can.fast && std::chrono::steady_clock::now() > end) return false;
    if (new_processes) runner.retire();
    const std::optional<Finding> finding = judge(candidate, runner, judging).finding;
    return finding && finding->kind == kind;
  });
}

bool confirm_as_found(Reported& reported, const RunSettings& settings, const History& history) {
  if (confirm(reported, Case(reported.failing), settings)) return true;
  if (reported.finding.kind == Kind::Hang) return false;
  const std::optional<Case> longer = with_earlier_calls(reported.failing, history, settings);
  return longer && confirm(reported, *longer, settings);
}

void shrink_and_confirm(Reported& reported, const RunSettings& settings) {
  // Try without the fence: the same stray access may then show as a simpler kind of finding.
  if (reported.finding.kind == Kind::Crash && reported.failing.layout.fence != Fence::None) {
    Case unfenced = reported.failing;
    unfenced.layout.fence = Fence::None;
    confirm(reported, unfenced, settings);
  }
  if (!reported.failing.after.empty()) {
    Case alone = reported.failing;
    alone.after.clear();
    // If the case passes alone, the earlier call itself may be the one that crashed.
    if (!confirm(reported, alone, settings) && !reported.finding.cell) {
      confirm(reported, Case(reported.failing.after.back()), settings);
    }
  }
  // One process for all candidates is quick, but misleads if the target keeps state.
  if (reported.failing.after.empty() &&
      confirm(reported, shrink_with(reported, settings, false), settings))
    return;
  confirm(reported, shrink_with(reported, settings, true), settings);
}

/// With a shrunk case's simple values, many mistakes give the same result. Full-precision values in
/// the same shapes tell them apart, if the fault shows with those too.
void narrow_causes(const Case& as_found, Diagnosis& diagnosis, const RunSettings& settings) {
  if (diagnosis.causes.size() < 2) return;
  Case probe = as_found;
  probe.expect.reset();
  std::uint64_t seed = 0;
  for (Input& input : probe.request.inputs) {
    if (is_float(input.type)) input = {input.shape, Values{}, Seeded{"dense", ++seed}};
  }
  WorkerRunner runner(settings.worker);
  const std::optional<Finding> finding = judge(probe, runner, settings.judging).finding;
  Diagnosis narrowed = diagnosis;
  if (finding) narrowed.narrow_by(finding->diagnosis);
  if (!narrowed.causes.empty()) diagnosis.causes = narrowed.causes;
}

/// What a race loses differs from call to call, so an allowance fits one call only by chance.
void note_if_intermittent(Reported& reported, const RunSettings& settings) {
  constexpr int kRepeats = 8;
  constexpr Seconds kMostTime{0.2};
  const Kind kind = reported.finding.kind;
  if (kind == Kind::Hang || kind == Kind::Memory || kind == Kind::Leak) return;
  JudgeSettings judging = settings.judging;
  judging.diagnoses = false;
  WorkerRunner runner(settings.worker);
  Seconds spent{};
  for (int repeat = 0; repeat < kRepeats && spent < kMostTime; ++repeat) {
    runner.retire();
    const Verdict verdict = judge(reported.failing, runner, judging);
    spent += verdict.time;
    if (verdict.finding) continue;
    reported.intermittent = true;
    std::erase_if(reported.finding.diagnosis.passes_with,
                  [](const std::string& options) { return options.contains("--allow"); });
    return;
  }
}

}  // namespace

std::string key_of(const Case& failing, Kind kind) {
  const Case whole = expanded(failing);
  const Specification specified = specify(whole.request);
  return fmt::format("{}-{}{}{}", failing.request.op->name(), name(kind), specified ? "" : "-",
                     specified ? "" : name(specified.error()));
}

std::optional<Finding> reproduce(const Case& failing, const RunSettings& settings) {
  JudgeSettings judging = settings.judging;
  // This run is already the retry.
  judging.budget.repeats_hangs = false;
  WorkerRunner runner(settings.worker);
  Seconds spent{};
  for (int attempt = 0; attempt < kAttempts && spent < judging.budget.timeout; ++attempt) {
    if (interrupted()) throw Interrupted{};
    runner.retire();
    Verdict verdict = judge(failing, runner, judging);
    if (verdict.finding) return std::move(verdict.finding);
    spent += verdict.time;
  }
  return std::nullopt;
}

Reported triage(const Case& failing, const Finding& finding, const std::string& origin,
                const RunSettings& settings, const History& history) {
  Reported reported{.failing = failing,
                    .finding = finding,
                    .subject = subject_of(settings, failing.request.op),
                    .ops = {failing.request.op}};
  try {
    // A huge case is too slow to try again and again.
    reported.reproduced = failing.request.huge ? confirm(reported, failing, settings)
                                               : confirm_as_found(reported, settings, history);
    // What a file expects is no longer known once its request changes.
    if (reported.reproduced && !failing.request.huge && reported.finding.kind != Kind::Expect) {
      const Reported as_found = reported;
      shrink_and_confirm(reported, settings);
      if (reported.finding.kind == as_found.finding.kind) {
        reported.finding.diagnosis.narrow_by(as_found.finding.diagnosis);
        narrow_causes(as_found.failing, reported.finding.diagnosis, settings);
      }
      note_if_intermittent(reported, settings);
    }
  } catch (const Interrupted&) {
    reported.reproduced = true;
  }
  const std::string before = describe(failing.request);
  if (reported.failing.request.op != failing.request.op) {
    reported.shrunk_from = fmt::format("{} {}", failing.request.op->name(), before);
  } else if (describe(reported.failing.request) != before) {
    reported.shrunk_from = before;
  }
  reported.subject.rules = settings.declaration.rules_for(*reported.failing.request.op);
  record(reported, origin);
  return reported;
}

}  // namespace tensorlaws
