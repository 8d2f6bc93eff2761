#include "engine/run/passing_range.h"

#include <algorithm>
#include <cmath>

#include "engine/generate/data.h"
#include "engine/run/probes.h"

namespace tensorlaws {
namespace {

/// A kernel that fails on less is no use on normal data.
constexpr float kLeastMagnitude = 8;
constexpr float kMostMagnitude = 0x1p15F;

float largest_in(const Input& input) {
  float largest = 0;
  if (!is_float(input.type)) return largest;
  for (const float value : input.widened()) largest = std::max(largest, std::abs(value));
  return largest;
}

/// With `fills`, every input is first scaled to reach the bound, where a limit is likeliest to
/// show.
Case within(float bound, bool fills, Case test, const Declaration& target) {
  test = expanded(std::move(test));
  test.expect.reset();
  for (Input& input : test.request.inputs) {
    const float largest = largest_in(input);
    if (largest == 0) continue;
    const float most = std::min(bound, largest_finite(input.type));
    const float scale = fills && std::isnormal(most / largest) ? most / largest : 1;
    const Values values = input.widened();
    for (std::uint64_t at = 0; at < values.size(); ++at)
      input.elements().set_value(at, std::clamp(values[at] * scale, -most, most));
  }
  bound_values(target.values, test.request);
  return test;
}

}  // namespace

std::optional<float> passing_magnitude(const Case& shrunk, const Case& as_found, Runner& runner,
                                       const RunSettings& settings) {
  const Op& op = as_found.request.op;
  if (op->reference() == nullptr) return std::nullopt;
  float largest = 0;
  for (const Input& input : shrunk.request.inputs) largest = std::max(largest, largest_in(input));
  const Declaration& target = settings.declaration;
  JudgeSettings judging = settings.judging;
  judging.diagnoses = false;
  const auto end = std::chrono::steady_clock::now() + most_time_to_probe(settings);
  const auto passes_within = [&](float bound) {
    const auto passes = [&](const Case& probe, bool fills) {
      return std::chrono::steady_clock::now() < end &&
             !judge(within(bound, fills, probe, target), runner, judging).finding;
    };
    bool all_pass = passes(shrunk, false) && passes(shrunk, true) && passes(as_found, false) &&
                    passes(as_found, true);
    for (std::uint64_t number = 0; all_pass && number < kSmallProbes; ++number)
      all_pass = passes(small_probe(op, number, target, *settings.shapes), true);
    return all_pass;
  };
  for (int exponent = std::ilogb(kMostMagnitude); exponent >= std::ilogb(kLeastMagnitude);
       --exponent) {
    const float bound = std::ldexp(1.0F, exponent);
    if (bound < largest && passes_within(bound)) return bound;
  }
  return std::nullopt;
}

}  // namespace tensorlaws
