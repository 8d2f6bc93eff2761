#include "engine/judge/tightness.h"

#include <numeric>

#include "engine/judge/value_checks.h"
#include "engine/spec/program/contract.h"

namespace tensorlaws {
namespace {

bool passes_strictly(const OutputUnderTest& tested) {
  Rules strict = tested.rules;
  strict.precision = StepPrecision::Strict;
  const Elements output = tested.output_of(tested.runs.front());
  std::array<Admitted, 64> room;
  for (std::uint64_t first = 0; first < output.size(); first += room.size()) {
    const std::span row =
        std::span(room).first(std::min<std::uint64_t>(room.size(), output.size() - first));
    tested.specified.fill_admitted(first, strict, row);
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (row[at].rule(output[first + at]) == Ruling::Wrong) return false;
    }
  }
  return true;
}

}  // namespace

void Tightness::add(const Tightness& other) {
  for (std::size_t at = 0; at < reaches.size(); ++at) reaches[at] += other.reaches[at];
  tried_strict += other.tried_strict;
  beyond_strict += other.beyond_strict;
}

double Tightness::reach_of(double share) const {
  const double wanted = share * static_cast<double>(std::reduce(reaches.begin(), reaches.end()));
  std::uint64_t seen = 0;
  for (std::size_t at = reaches.size(); wanted > 0 && at-- > 0;) {
    seen += reaches[at];
    if (static_cast<double>(seen) >= wanted) return std::ldexp(1, -static_cast<int>(at));
  }
  return 0;
}

Tightness measure_tightness(const OutputUnderTest& tested, bool tries_strict) {
  constexpr std::uint64_t kSamples = 8;
  Tightness tightness;
  const std::uint64_t cells = tested.specified.cells();
  for (std::uint64_t sample = 0; sample < kSamples && cells > 0; ++sample) {
    const Admitted admitted =
        tested.specified.admitted(random_bits(cells, sample) % cells, tested.rules);
    // Any interval is tight around a result that is as good as zero.
    if (!admitted.interval || admitted.too_wide || !std::isnormal(admitted.typical)) continue;
    const double reach =
        (double{admitted.interval->most} - admitted.interval->least) / 2 / admitted.typical;
    ++tightness.reaches[static_cast<std::size_t>(std::clamp(-std::log2(reach), 0.0, 24.0))];
  }
  if (tries_strict && tested.rules.precision == StepPrecision::Mixed &&
      narrowest_half(*tested.job.test.request.program)) {
    tightness.tried_strict = 1;
    tightness.beyond_strict = passes_strictly(tested) ? 0 : 1;
  }
  return tightness;
}

}  // namespace tensorlaws
