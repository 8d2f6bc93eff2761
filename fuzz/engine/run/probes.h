// Further cases that tell what a failure depends on.
#pragma once

#include <cstdint>

#include "engine/run/settings.h"

namespace tensorlaws {

/// A series of probes ends after this long, since a target may be slow.
inline Seconds most_time_to_probe(const RunSettings& settings) {
  return settings.judging.budget.timeout / 2;
}

inline constexpr std::uint64_t kSmallProbes = 48;

/// A small, valid case of the op.
Case small_probe(const Op& op, std::uint64_t number, const Declaration& target,
                 const ShapeGenerators& shapes);

/// How many rounds of `with_other_values` are worth trying. A narrow output shows less in each.
inline std::uint64_t probe_rounds(const Request& request) {
  return has_narrow_type(request) ? 32 : 1;
}

/// The same shapes with values of full precision. In odd rounds, sums get order-proof ones.
Case with_other_values(Case test, std::uint64_t round, const Declaration& target);

}  // namespace tensorlaws
