#include "judge/diagnose.h"

#include <algorithm>

namespace tensorlaws {
namespace {

/// Each single way to loosen the rules.
std::vector<Overrides> loosenings(const Rules& rules) {
  std::vector<Overrides> ways;
  if (rules.order == Order::Exact) ways.push_back({.order = Order::Any});
  for (const Allowance allowance : kAllowances) {
    if (!rules.allows(allowance)) ways.emplace_back().add_allowance(name(allowance));
  }
  return ways;
}

/// Looser rules that only leave the wrong cells undecided explain nothing.
bool passes(const Trial& trial, std::span<const std::uint64_t> judged,
            std::span<const WrongWord> wrong, const Overrides& overrides) {
  const Rules rules = overrides.applied_to(trial.rules);
  bool some_right = false;
  for (const WrongWord& word : wrong) {
    const Ruling ruling = trial.specified.rule(word.slot, word.got, rules);
    if (ruling.is_wrong()) return false;
    some_right |= ruling.is_right();
  }
  // Another variant may be wrong in other cells.
  const auto run_passes = [&](const Run& run) {
    return std::ranges::none_of(judged, [&](std::uint64_t slot) {
      return trial.specified.rule(slot, run.output[slot], rules).is_wrong();
    });
  };
  return some_right && (trial.runs.size() == 1 || std::ranges::all_of(trial.runs, run_passes));
}

std::vector<std::string> options_that_pass(const Trial& trial,
                                           std::span<const std::uint64_t> judged,
                                           std::span<const WrongWord> wrong) {
  const std::vector<Overrides> ways = loosenings(trial.rules);
  std::vector<std::string> options;
  const auto attempt = [&](const Overrides& overrides) {
    // tf32 frees the order too, and is no news where that alone is enough.
    const bool is_news = options.empty() || !overrides.applied_to({}).allows(Allowance::Tf32);
    if (is_news && passes(trial, judged, wrong, overrides)) {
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
  return options;
}

}  // namespace

Diagnosis diagnose(const Trial& trial, std::span<const std::uint64_t> judged,
                   std::span<const WrongWord> wrong, Kind kind) {
  Diagnosis diagnosis;
  // A window's padding has no place and no terms.
  if (wrong.empty() || wrong.back().slot >= trial.specified.cells()) return diagnosis;
  diagnosis.pattern = pattern_of(trial.specified, judged, wrong);
  if (kind != Kind::Value) return diagnosis;
  diagnosis.causes = causes_of(trial, wrong);
  diagnosis.passes_with = options_that_pass(trial, judged, wrong);
  return diagnosis;
}

}  // namespace tensorlaws
