#include "engine/run/extremes.h"

#include <cmath>

#include "engine/generate/data.h"
#include "engine/run/probes.h"

namespace tensorlaws {
namespace {

constexpr float kLeastOrdinary = 0x1p-12F;
constexpr float kMostOrdinary = 64;

bool is_extreme(float value) {
  return std::abs(value) > kMostOrdinary || (value != 0 && std::abs(value) < kLeastOrdinary);
}

std::optional<float> most_extreme_value(const Request& request) {
  const auto distance = [](float value) { return std::abs(std::log2(std::abs(value))); };
  std::optional<float> most;
  for (const Input& input : request.inputs) {
    if (!is_float(input.type)) continue;
    for (const float value : input.widened()) {
      if (is_extreme(value) && (!most || distance(value) > distance(*most))) most = value;
    }
  }
  return most;
}

/// The exponent that brings the largest finite value just below kMostOrdinary.
int ordinary_scale(const Values& values) {
  float largest = 0;
  for (const float value : values)
    largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  return largest == 0 ? 0 : std::ilogb(kMostOrdinary) - 1 - std::ilogb(largest);
}

/// Scaling keeps a mistake in rounding, where replacing values may lose it.
Case without_extremes(Case test, bool scales, const Declaration& target) {
  test = expanded(std::move(test));
  test.expect.reset();
  for (Input& input : test.request.inputs) {
    if (!is_float(input.type)) continue;
    const Values values = input.widened();
    const int scale = scales ? ordinary_scale(values) : 0;
    const SeededValues dense({"dense"}, input.type);
    for (std::uint64_t at = 0; at < values.size(); ++at) {
      const float value = std::ldexp(values[at], scale);
      input.elements().set_value(at, is_extreme(value) ? dense(bits_of(value)) : value);
    }
  }
  bound_values(target.values, test.request);
  return test;
}

}  // namespace

std::optional<float> needed_extreme_value(const Case& shrunk, const Case& as_found, Runner& runner,
                                          const RunSettings& settings) {
  const std::optional<float> value = most_extreme_value(shrunk.request);
  const Op& op = as_found.request.op;
  if (!value || !settings.shapes->has(*op)) return std::nullopt;
  const Declaration& target = settings.declaration;
  JudgeSettings judging = settings.judging;
  judging.diagnoses = false;
  const auto end = std::chrono::steady_clock::now() + most_time_to_probe(settings);
  const auto fails = [&](const Case& probe, bool scales) {
    return judge(without_extremes(probe, scales, target), runner, judging).finding.has_value();
  };
  const auto has_time = [&] { return std::chrono::steady_clock::now() < end; };
  if (fails(shrunk, false) || fails(shrunk, true) || fails(as_found, false) ||
      fails(as_found, true))
    return std::nullopt;
  for (std::uint64_t round = 0; round < probe_rounds(as_found.request) && has_time(); ++round) {
    if (fails(with_other_values(as_found, round, target), true)) return std::nullopt;
  }
  for (std::uint64_t number = 0; number < kSmallProbes && has_time(); ++number) {
    if (fails(small_probe(op, number, target, *settings.shapes), false)) return std::nullopt;
  }
  return value;
}

}  // namespace tensorlaws
