// A statistical test for the cells that a program's intervals leave undecided. It is no bound: a
// correct kernel could fail it, though none is known to.
#pragma once

#include <cstdint>

#include "engine/judge/specified.h"

namespace tensorlaws {

/// A kernel's error may be this many times that of a plain evaluation.
inline constexpr double kMostErrorRatio = 3;

struct ErrorStatistics {
  /// The undecided cells whose true value is finite.
  std::uint64_t cells = 0;
  /// The root-mean-square errors in those, against float64: the output's, and that of the program
  /// with every result rounded to the narrow type.
  double error = 0;
  double usual_error = 0;

  bool has_enough_cells() const { return cells >= 64; }
  bool fails() const { return has_enough_cells() && !(error <= kMostErrorRatio * usual_error); }
};

/// For each output of a request with a program.
std::vector<ErrorStatistics> error_statistics(const Request& request, const Rules& rules,
                                              std::span<const Tensor> outputs);

}  // namespace tensorlaws
