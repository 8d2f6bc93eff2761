#include "engine/run/triage.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/run/cross_check.h"
#include "engine/run/own_fault.h"
#include "engine/run/saved.h"
#include "engine/shrink/shrink.h"
#include "engine/spec/program/program.h"
#include "engine/spec/spec.h"
#include "engine/support/error.h"
#include "engine/support/interrupt.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {
namespace {

/// A race does not show every time.
constexpr int kAttempts = 10;

constexpr double kBriefSteps = 0x1p18;

/// Someone else's target may be slow, or compile each new shape.
constexpr Seconds kMostTimeToShrink{30};

/// A program with large fixed weights stays so when it is shrunk, and so does a case whose fault
/// needs its size. Each probe would take seconds.
bool is_costly(const Request& request) {
  const auto is_large = [](const Input& input) { return data_size(input) > 1 << 23; };
  return (request.program && request.program->cost() > 0x1p25) ||
         std::ranges::any_of(request.inputs, is_large);
}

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
  // with the real timeout. If that fails, the machine may be busy, and the second search waits
  // longer.
  if (kind == Kind::Hang) {
    judging.budget.timeout =
        std::min(judging.budget.timeout, settings.shortened(Seconds(new_processes ? 0.5 : 0.03)));
  }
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

/// Without the fence, a stray access may show as a kind of finding that needs no crash.
void try_without_fence(Reported& reported, const RunSettings& settings) {
  if (reported.finding.kind != Kind::Crash || reported.failing.layout.fence == Fence::None) return;
  Case unfenced = reported.failing;
  unfenced.layout.fence = Fence::None;
  confirm(reported, unfenced, settings);
}

/// A wrong value may come from a stray read, which a fence shows.
void name_stray_read(Reported& reported, const RunSettings& settings) {
  if (reported.finding.kind != Kind::Value) return;
  // A fault on a GPU names no address, and a host could not go on after it.
  if (settings.uses_gpu()) return;
  for (const Fence fence : {Fence::End, Fence::Start}) {
    Case fenced = reported.failing;
    fenced.layout.fence = fence;
    WorkerRunner runner(settings.worker);
    const std::optional<Finding> finding = judge(fenced, runner, settings.judging).finding;
    if (finding && !finding->access.empty())
      return reported.finding.lines.push_back(finding->access);
  }
}

void shrink_and_confirm(Reported& reported, const RunSettings& settings) {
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
    reported.failing = with_todays_program(std::move(reported.failing), settings.declaration);
    // A huge case is too slow to try again and again.
    reported.reproduced = failing.request.huge ? confirm(reported, failing, settings)
                                               : confirm_as_found(reported, settings, history);
    // What a file expects is no longer known once its request changes.
    if (reported.reproduced && !failing.request.huge && reported.finding.kind != Kind::Expect) {
      try_without_fence(reported, settings);
      const Reported as_found = reported;
      shrink_and_confirm(reported, settings);
      reported.finding.diagnosis.narrow_by(as_found.finding.diagnosis);
      if (!is_costly(reported.failing.request)) {
        cross_check(reported, as_found.failing, settings);
        name_stray_read(reported, settings);
        note_if_intermittent(reported, settings);
      }
      check_against_reference(reported);
    }
  } catch (const Interrupted&) {
    reported.reproduced = true;
  } catch (const UserError& error) {
    // As when a GPU has no room for another context.
    reported.reproduced = true;
    reported.not_shrunk = error.what();
  }
  const std::string before = describe(failing.request);
  if (reported.failing.request.op->name() != failing.request.op->name()) {
    reported.shrunk_from = fmt::format("{} {}", failing.request.op->name(), before);
  } else if (describe(reported.failing.request) != before) {
    reported.shrunk_from = before;
  }
  reported.subject.rules = settings.declaration.rules_for(*reported.failing.request.op);
  record(reported, origin);
  return reported;
}

}  // namespace tensorlaws
