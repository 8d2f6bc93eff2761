#include "engine/judge/diagnose.h"

#include <algorithm>

#include "engine/judge/program_causes.h"

namespace tensorlaws {
namespace {

/// Each cause and each option that is tried goes through all the terms of a cell.
constexpr std::uint64_t kMostDiagnosedTerms = 1 << 21;

/// Each single way to loosen the rules.
std::vector<Overrides> loosenings(const Rules& rules, const CellTypes& types) {
  std::vector<Overrides> ways;
  if (rules.order == Order::Exact) ways.push_back({.order = Order::Any});
  for (const Allowance allowance : kAllowances) {
    if (rules.allows(allowance) || (needs_narrow_type(allowance) && !types.has_narrow())) continue;
    ways.emplace_back().add_allowance(name(allowance));
  }
  return ways;
}

/// Looser rules that have no bound for any of the wrong cells explain nothing.
bool passes(const OutputUnderTest& tested, std::span<const std::uint64_t> judged,
            std::span<const WrongValue> wrong, const Overrides& overrides) {
  const Rules rules = overrides.applied_to(tested.rules);
  bool some_right = false;
  for (const WrongValue& cell : wrong) {
    const Ruling ruling = tested.specified.rule(cell.slot, cell.got, rules);
    if (ruling == Ruling::Wrong) return false;
    some_right = some_right || ruling == Ruling::Right ||
                 tested.specified.admitted(cell.slot, rules).holds(cell.got);
  }
  // Another variant may be wrong in other cells.
  const auto run_passes = [&](const Run& run) {
    return std::ranges::none_of(judged, [&](std::uint64_t slot) {
      return tested.specified.rule(slot, tested.output_of(run)[slot], rules) == Ruling::Wrong;
    });
  };
  return some_right && (tested.runs.size() == 1 || std::ranges::all_of(tested.runs, run_passes));
}

std::vector<std::string> options_that_pass(const OutputUnderTest& tested,
                                           std::span<const std::uint64_t> judged,
                                           std::span<const WrongValue> wrong) {
  const std::vector<Overrides> ways = loosenings(tested.rules, tested.specified.spec().types);
  std::vector<std::string> options;
  const auto attempt = [&](const Overrides& overrides) {
    // These two also permit much else, so do not suggest them where an earlier option is enough.
    const Rules added = overrides.applied_to({});
    const bool is_worth_naming = options.empty() || !(added.allows(Allowance::Tf32) ||
                                                      added.allows(Allowance::ApproximateMath));
    if (is_worth_naming && passes(tested, judged, wrong, overrides)) {
      options.push_back(overrides.as_options().substr(1));
    }
  };
  std::ranges::for_each(ways, attempt);
  for (std::size_t first = 0; first < ways.size() && options.empty(); ++first) {
    for (std::size_t second = first + 1; second < ways.size(); ++second) {
      Overrides both = ways[first];
      both.add_allowance(ways[second].allow.front());
      attempt(both);
    }
  }
  if (options.empty()) attempt({.allow = {std::string(kGpuAllowance)}});
  return options;
}

/// Each try evaluates the whole program, so only single options that can matter are tried.
std::vector<std::string> options_for_program(const OutputUnderTest& tested,
                                             std::span<const std::uint64_t> judged,
                                             std::span<const WrongValue> wrong) {
  using enum Allowance;
  std::vector<Overrides> ways;
  if (tested.rules.precision == StepPrecision::Strict)
    ways.push_back({.precision = StepPrecision::Mixed});
  for (const Allowance allowance :
       {FlushNarrow, ApproximateMath, Tf32, SplitK, NarrowAccumulator, Float8Sums}) {
    if (!tested.rules.allows(allowance)) ways.emplace_back().add_allowance(name(allowance));
  }
  for (const Overrides& way : ways) {
    const auto is_decided = [&](const WrongValue& cell) {
      return tested.specified.rule(cell.slot, cell.got, way.applied_to(tested.rules)) ==
             Ruling::Right;
    };
    if (passes(tested, judged, wrong, way) && std::ranges::any_of(wrong, is_decided))
      return {way.as_options().substr(1)};
  }
  return {};
}

}  // namespace

Diagnosis diagnose(const OutputUnderTest& tested, Elements output,
                   std::span<const std::uint64_t> judged, std::span<const WrongValue> wrong,
                   Kind kind) {
  Diagnosis diagnosis;
  // A window's padding has no coordinates and no terms.
  if (wrong.empty() || wrong.back().slot >= tested.specified.cells()) return diagnosis;
  diagnosis.pattern = pattern_of(tested.specified, judged, wrong);
  // Causes and allowances are about floats.
  if (kind != Kind::Value || !is_float(tested.specified.spec().type)) return diagnosis;
  const bool has_program = tested.job.test.request.program != nullptr;
  if (!has_program && tested.specified.spec().steps_per_cell > kMostDiagnosedTerms)
    return diagnosis;
  diagnosis.causes = (has_program ? program_causes_of : causes_of)(tested, output, wrong);
  diagnosis.is_beyond_allowances = std::ranges::any_of(wrong, [&](const WrongValue& cell) {
    return tested.specified.rule(cell.slot, cell.got, loosest_rules()) == Ruling::Wrong;
  });
  diagnosis.has_broad_allowances = has_program;
  if (!has_program) {
    diagnosis.passes_with = options_that_pass(tested, judged, wrong);
  } else if (!diagnosis.is_beyond_allowances) {
    diagnosis.passes_with = options_for_program(tested, judged, wrong);
  }
  diagnosis.drop_misleading_options();
  return diagnosis;
}

}  // namespace tensorlaws
