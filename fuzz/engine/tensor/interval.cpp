#include "engine/tensor/interval.h"

#include <algorithm>
#include <cmath>

#include "engine/tensor/rounding.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {

std::optional<Interval> finite_part(const Interval& interval, DType type) {
  const auto inward = [&](float end, int step) {
    const float nearest =
        round_to(type, std::clamp(end, -largest_finite(type), largest_finite(type)));
    return interval.holds(nearest) ? nearest
                                   : value_at_ordinal(type, ordinal_of(type, nearest) + step);
  };
  const Interval part{inward(interval.least, 1), inward(interval.most, -1)};
  if (!interval.holds(part.least) || !interval.holds(part.most)) return std::nullopt;
  return part;
}

float moved_into(const Interval& range, DType type, float value) {
  if (range.holds(value)) return value;
  if (range.holds(-value)) return -value;
  const auto [least, most] = finite_part(range, type).value();
  const std::uint64_t bits = random_bits(0, bits_of(value));
  // Each end gets a sixteenth of the values.
  const double share =
      std::clamp(static_cast<double>(bits >> 32U) * 0x1p-32 * 8 / 7 - 1.0 / 14, 0.0, 1.0);
  return round_to(type, static_cast<float>(std::lerp(double{least}, double{most}, share)));
}

}  // namespace tensorlaws
