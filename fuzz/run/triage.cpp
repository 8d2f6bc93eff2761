#include "run/triage.h"

#include <fmt/format.h>

#include "case/seeded.h"
#include "generate/earlier.h"
#include "ops/op.h"
#include "run/saved.h"
#include "shrink/shrink.h"
#include "support/interrupt.h"

namespace tensorlaws {
namespace {

/// A race does not show every time.
constexpr int kAttempts = 10;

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
  Effort effort = settings.effort;
  effort.steps = std::min(effort.steps, Effort().steps);
  // Each candidate that still hangs takes the whole timeout. The result is held to the real one.
  if (kind == Kind::Hang) effort.timeout = std::min(effort.timeout, Seconds(0.03));
  // Filling gigabytes takes seconds too, so the first, quick search stops sooner.
  WorkerCommand worker = settings.worker;
  if (kind == Kind::Memory && !new_processes) worker.memory_limit /= 16;
  std::optional<WorkerRunner> runner;
  return shrink(reported.failing, [&](const Case& candidate) {
    if (!runner || new_processes) runner.emplace(worker);
    const std::optional<Finding> finding = judge(candidate, *runner, effort).finding;
    return finding && finding->kind == kind;
  });
}

/// The case may have failed only because of what some earlier one left behind. Looks for a call
/// that does the same.
bool find_earlier_call(Reported& reported, const RunSettings& settings) {
  constexpr std::uint64_t kGuesses = 100;
  if (reported.finding.kind == Kind::Hang) return false;
  Case candidate = reported.failing;
  WorkerRunner runner(settings.worker);
  for (std::uint64_t guess = 0; guess < kGuesses; ++guess) {
    SeededChoices choices(0, guess);
    candidate.after = {draw_earlier(choices, reported.failing)};
    if (judge(candidate, runner, settings.effort).finding &&
        confirm(reported, candidate, settings)) {
      return true;
    }
  }
  return false;
}

void shrink_and_confirm(Reported& reported, const RunSettings& settings) {
  reported.reproduced =
      confirm(reported, Case(reported.failing), settings) || find_earlier_call(reported, settings);
  // What a file expects is no longer known once its request changes.
  if (!reported.reproduced || reported.finding.kind == Kind::Expect) return;

  // A stray access that stops at a fence may be the one that other cases show in a plainer way.
  if (reported.finding.kind == Kind::Crash && reported.failing.schedule.fence != Fence::None) {
    Case unfenced = reported.failing;
    unfenced.schedule.fence = Fence::None;
    confirm(reported, unfenced, settings);
  }
  if (!reported.failing.after.empty()) {
    Case alone = reported.failing;
    alone.after.clear();
    confirm(reported, alone, settings);
  }
  // One process for all candidates is quick, but misleads if the target keeps state.
  if (reported.failing.after.empty() &&
      confirm(reported, shrink_with(reported, settings, false), settings))
    return;
  confirm(reported, shrink_with(reported, settings, true), settings);
}

}  // namespace

std::string key_of(const Case& failing, Kind kind) {
  const Case whole = expanded(failing);
  const Specification specified = whole.op->specify(whole);
  return fmt::format("{}-{}{}{}", failing.op->name(), name(kind), specified ? "" : "-",
                     specified ? "" : name(specified.error()));
}

std::optional<Finding> reproduce(const Case& failing, const RunSettings& settings) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (interrupted()) throw Interrupted{};
    WorkerRunner runner(settings.worker);
    std::optional<Finding> finding = judge(failing, runner, settings.effort).finding;
    if (finding) return finding;
  }
  return std::nullopt;
}

Reported triage(const Case& failing, const Finding& finding, const std::string& origin,
                const RunSettings& settings) {
  Reported reported{.failing = failing,
                    .finding = finding,
                    .target = settings.worker.target,
                    .ops = {failing.op},
                    .sanitized = settings.worker.sanitized};
  try {
    shrink_and_confirm(reported, settings);
  } catch (const Interrupted&) {
    reported.reproduced = true;
  }
  const std::string before = failing.op->describe(failing);
  if (reported.failing.op != failing.op) {
    reported.shrunk_from = fmt::format("{} {}", failing.op->name(), before);
  } else if (failing.op->describe(reported.failing) != before) {
    reported.shrunk_from = before;
  }
  record(reported, origin);
  return reported;
}

}  // namespace tensorlaws
