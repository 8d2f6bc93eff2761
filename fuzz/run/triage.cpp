#include "run/triage.h"

#include <fmt/format.h>

#include "case/file.h"
#include "case/seeded.h"
#include "extension/environment.h"
#include "judge/specified.h"
#include "shrink/shrink.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace tensorlaws {
namespace {

/// A race does not show every time.
constexpr int kAttempts = 10;
constexpr std::uint64_t kMaxExpectedSlots = 1 << 12;

std::optional<Refusal> refusal_of(const Case& request) {
  const Case whole = expanded(request);
  const Specification specified = whole.op->specify(whole);
  return specified ? std::nullopt : std::optional(specified.error());
}

/// A stray access that stops at a fence may be the one that other cases show in a plainer way.
void prefer_without_fence(Reported& reported, Runner& runner, const Effort& effort) {
  if (reported.finding.kind != Kind::Crash || reported.failing.schedule.fence == Fence::None)
    return;
  Case unfenced = reported.failing;
  unfenced.schedule.fence = Fence::None;
  if (std::optional<Finding> finding = judge(unfenced, runner, effort).finding) {
    reported.failing = std::move(unfenced);
    reported.finding = *std::move(finding);
  }
}

void shrink_and_confirm(Reported& reported, const RunSettings& settings) {
  WorkerRunner runner(settings.worker);
  prefer_without_fence(reported, runner, settings.effort);
  const Kind kind = reported.finding.kind;
  Effort effort = settings.effort;
  // Each candidate that still hangs takes the whole timeout. The result is held to the real one.
  if (kind == Kind::Hang) effort.timeout = std::min(effort.timeout, Seconds(0.03));
  const auto still_fails = [&](const Case& candidate) {
    const std::optional<Finding> finding = judge(candidate, runner, effort).finding;
    return finding && finding->kind == kind;
  };
  // What a file expects is no longer known once its request changes.
  const Case small =
      kind == Kind::Expect ? reported.failing : shrink(reported.failing, still_fails);
  for (const Case& candidate : {small, reported.failing}) {
    if (std::optional<Finding> finding = reproduce(candidate, kind, settings)) {
      reported.failing = candidate;
      reported.finding = *std::move(finding);
      return;
    }
  }
  reported.reproduced = false;
}

void record(Reported& reported, const std::string& origin) {
  Case& failing = reported.failing;
  failing.finding = Record{
      .target = reported.target,
      .kind = std::string(name(reported.finding.kind)),
      .message = fmt::format("{}{}", fmt::join(reported.finding.lines, "; "),
                             reported.reproduced ? "" : "; it did not fail again when run alone"),
      .cell = reported.finding.cell,
      .origin = origin};
  if (failing.expect) return;
  const oracle::DefaultEnvironment environment;
  const Case whole = expanded(failing);
  const Specified specified(whole);
  if (specified.refusal() ||
      (specified.slots() <= kMaxExpectedSlots && specified.steps() <= Effort().steps)) {
    failing.expect = specified.expectation();
  }
}

}  // namespace

std::string key_of(const Case& failing, const Finding& finding) {
  const std::optional<Refusal> due = refusal_of(failing);
  return fmt::format("{}-{}{}{}", failing.op->name(), name(finding.kind), due ? "-" : "",
                     due ? name(*due) : "");
}

std::optional<Finding> reproduce(const Case& failing, Kind kind, const RunSettings& settings) {
  for (int attempt = 0; attempt < (kind == Kind::Hang ? 1 : kAttempts); ++attempt) {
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
                    .ops = {failing.op}};
  try {
    if (!interrupted()) shrink_and_confirm(reported, settings);
  } catch (const Interrupted&) {
    // The finding is kept as it stands.
    reported.reproduced = true;
  }
  const auto show_request = [](const Case& request) {
    return fmt::format("{} {}", request.op->name(), request.op->describe(request));
  };
  if (show_request(reported.failing) != show_request(failing)) {
    reported.shrunk_from =
        reported.failing.op == failing.op ? failing.op->describe(failing) : show_request(failing);
  }
  record(reported, origin);
  return reported;
}

void save(Reported& reported, const Path& folder) {
  // Named by the request alone, so that finding it again adds no file.
  Case request = reported.failing;
  request.finding.reset();
  const std::uint64_t hash = fingerprint(reported.target + format_cases({.cases = {request}}));
  const Path file = folder / fmt::format("{}-{:08x}.json", request.op->name(), hash >> 32U);
  if (!reported.finding.log.empty()) {
    write_atomically(Path(file).replace_extension(".log"), reported.finding.log);
  }
  write_atomically(file, format_cases({.cases = {reported.failing}}));
  reported.file = file;
}

}  // namespace tensorlaws
