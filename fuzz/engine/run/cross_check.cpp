#include "engine/run/cross_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/run/extremes.h"
#include "engine/run/passing_range.h"
#include "engine/run/probes.h"

namespace tensorlaws {
namespace {

/// With simple values, many mistakes give the same result. Full-precision values in the same shapes
/// tell them apart, if the fault shows with those too.
void narrow_by_other_values(Diagnosis& diagnosis, const Case& as_found, Runner& runner,
                            const RunSettings& settings) {
  const auto end = std::chrono::steady_clock::now() + most_time_to_probe(settings);
  for (std::uint64_t round = 0; round < probe_rounds(as_found.request); ++round) {
    if (diagnosis.causes.size() <= 1 || std::chrono::steady_clock::now() > end) return;
    const Case probe = with_other_values(as_found, round, settings.declaration);
    const std::optional<Finding> finding = judge(probe, runner, settings.judging).finding;
    Diagnosis narrowed = diagnosis;
    if (finding) narrowed.narrow_by(finding->diagnosis);
    if (!narrowed.causes.empty()) diagnosis.causes = narrowed.causes;
  }
}

/// The diagnoses of those among some small cases that have wrong values.
std::vector<Diagnosis> diagnose_more(const Op& op, Runner& runner, const RunSettings& settings) {
  // Half of them have the values that are sharpest under every allowance.
  std::array targets{settings.declaration, settings.declaration};
  targets.back().rules = loosest_rules();
  std::vector<Diagnosis> diagnoses;
  Seconds spent{};
  for (std::uint64_t number = 0; number < kSmallProbes && spent < most_time_to_probe(settings);
       ++number) {
    const Verdict verdict = judge(small_probe(op, number, targets[number % 2], *settings.shapes),
                                  runner, settings.judging);
    spent += verdict.time;
    if (!verdict.finding) continue;
    if (verdict.finding->kind == Kind::Hang) break;
    if (verdict.finding->kind == Kind::Value) diagnoses.push_back(verdict.finding->diagnosis);
  }
  return diagnoses;
}

void note_extreme_value(float value, Diagnosis& diagnosis) {
  diagnosis.extreme_value = fmt::format(
      "it needs an extreme value such as {}{}", value,
      std::abs(value) > 1 ? "; if the kernel is meant only for a range, declare that with values"
                          : "");
  std::erase_if(diagnosis.causes, std::mem_fn(&Cause::shows_at_any_scale));
}

}  // namespace

void cross_check(Reported& shrunk, const Case& as_found, const RunSettings& settings) {
  if (shrunk.finding.kind != Kind::Value) return;
  Diagnosis& diagnosis = shrunk.finding.diagnosis;
  WorkerRunner runner(settings.worker);
  if (const std::optional<float> value =
          needed_extreme_value(shrunk.failing, as_found, runner, settings)) {
    note_extreme_value(*value, diagnosis);
  }
  if (const auto bound = passing_magnitude(shrunk.failing, as_found, runner, settings)) {
    diagnosis.extreme_value = fmt::format(
        "it needs large values: {1} further cases pass with values from -{0} to {0}; if the kernel is meant only for such a range, declare that with values",
        *bound, kSmallProbes);
  }
  narrow_by_other_values(diagnosis, as_found, runner, settings);
  if (diagnosis.passes_with.empty() && std::ranges::none_of(diagnosis.causes, &Cause::is_narrowing))
    return;
  const std::vector<Diagnosis> others = diagnose_more(as_found.request.op, runner, settings);
  if (std::ranges::any_of(others, &Diagnosis::is_beyond_allowances)) diagnosis.passes_with.clear();

  const auto support_for = [&](const Cause& cause) {
    return std::ranges::count_if(others, [&](const Diagnosis& other) {
      return std::ranges::count(other.causes, cause.kind, &Cause::kind) > 0;
    });
  };
  // A narrowing must explain half of the others, and as many as any rival.
  std::ptrdiff_t needed = (std::ssize(others) + 1) / 2;
  for (const Cause& cause : diagnosis.causes) needed = std::max(needed, support_for(cause));
  std::erase_if(diagnosis.causes, [&](const Cause& cause) {
    return cause.is_narrowing && support_for(cause) < needed;
  });
  diagnosis.drop_misleading_options();
}

}  // namespace tensorlaws
