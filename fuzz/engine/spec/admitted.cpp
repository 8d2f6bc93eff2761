#include "engine/spec/admitted.h"

#include <algorithm>
#include <cmath>

namespace tensorlaws {

Ruling Admitted::rule(Element got) const {
  got = got.widened();
  const auto holds = [&](const Interval& one) { return one.holds(got.as_float()); };
  const bool is_inside = interval && holds(*interval);
  if (got == exact || (is_inside && !too_wide) || (any_nan && got.is_nan()) ||
      std::ranges::count(other_values, got) > 0 || std::ranges::any_of(other_intervals, holds)) {
    return Ruling::Right;
  }
  return undecided || is_inside ? Ruling::Undecided : Ruling::Wrong;
}

bool Admitted::holds(Element got) const {
  return rule(got) == Ruling::Right || (interval && interval->holds(got.as_float()));
}

std::optional<Interval> Admitted::interval_around(float value) const {
  std::vector<float> sorted(other_values.size());
  std::ranges::transform(other_values, sorted.begin(), &Element::as_float);
  std::ranges::sort(sorted);
  Interval run{value, value};
  for (const float other : sorted) {
    if (other == std::nextafter(run.most, INFINITY)) run.most = other;
  }
  for (auto other = sorted.rbegin(); other != sorted.rend(); ++other) {
    if (*other == std::nextafter(run.least, -INFINITY)) run.least = *other;
  }
  if (interval && !order_proof) run = *interval;
  const bool is_either_zero = value == 0 && rule(-value) == Ruling::Right;
  return run.least < run.most || is_either_zero ? std::optional(run) : std::nullopt;
}

Admitted admit_value(Element specified, bool is_copy, const Rules& rules) {
  Admitted admitted{.exact = specified.widened()};
  if (!is_float(specified.type)) return admitted;
  admitted.any_nan = specified.is_nan() && (!is_copy || rules.allows(Allowance::NanPayload));
  if (specified.as_float() == 0 && rules.allows(Allowance::ZeroSign)) admitted.add_both_zeros();
  return admitted;
}

}  // namespace tensorlaws
