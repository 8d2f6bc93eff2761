#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/judge/judge.h"
#include "engine/run/reach.h"

namespace tensorlaws {

using Counts = std::map<std::string, std::uint64_t, std::less<>>;

std::uint64_t count_of(const Counts& counts, std::string_view key);
std::uint64_t total_of(const Counts& counts);

void add_counts(Counts& sum, const Counts& more);

/// Keeps the keys, since libFuzzer takes an allocation that outlives an input for a likely leak.
void reset_counts(Counts& counts);

/// Totals over many verdicts.
struct Tally {
  /// Judged cases. The refused, sampled, unsteady and stalled are among them, the skipped are not.
  std::uint64_t cases = 0;
  std::uint64_t refused = 0;
  std::uint64_t sampled = 0;
  std::uint64_t skipped = 0;
  std::uint64_t cells = 0;
  std::uint64_t undecided = 0;
  std::uint64_t unsteady = 0;
  std::uint64_t stalled = 0;
  /// Small cases that stood in for large ones. Only campaigns of an earlier release have any.
  std::uint64_t reduced = 0;
  /// The elements of the largest tensor in a decided case.
  std::uint64_t largest = 0;
  /// Every case, by its op. In a decided case, at least half of the compared cells were passed or
  /// failed. An idle one was skipped or not decided. The others had no cell to compare.
  Counts decided;
  Counts idle;
  Counts without_cells;
  /// By the name of the reason.
  Counts skips;
  /// The unsupported ones, by the first few reasons that the target gave.
  Counts unsupported;
  /// By a known finding's label: how many cases it matches, and in how many it occurred.
  Counts known_fits;
  Counts known_occurs;
  Tightness tightness;
  Reaches reach;

  void add(const Verdict& verdict);
  void add(const Tally& other);
  void reset();
};

}  // namespace tensorlaws
