// How much a pass on a program says.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace tensorlaws {

struct OutputUnderTest;

struct Tightness {
  /// Sampled cells by how far their intervals reach to either side, relative to a typical result:
  /// entry n counts those that reach no further than 2^-n, and in no later entry.
  std::array<std::uint64_t, 25> reaches{};
  /// The outputs that were also judged under `strict`, and those of them that failed there.
  std::uint64_t tried_strict = 0;
  std::uint64_t beyond_strict = 0;

  void add(const Tightness& other);

  /// The reach that this share of the sampled cells is within. 0 if there are none.
  double reach_of(double share) const;
};

/// For an output that passed.
Tightness measure_tightness(const OutputUnderTest& tested, bool tries_strict);

}  // namespace tensorlaws
