#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/run/pool.h"
#include "engine/run/summary.h"

namespace tensorlaws {

struct CheckSettings {
  std::vector<Op> ops;
  std::uint64_t seed = 1;
  std::optional<std::uint64_t> cases;
  std::optional<Seconds> time;
  /// Once the covering design is done, the run ends when its `Patience` is spent.
  bool may_end_early = false;
  /// Draws only `small_cases`.
  bool small = false;
  /// Adds `huge_cases` after the others.
  bool huge = false;
  /// Adds `model_cases` too.
  bool models = false;
  /// Stops at the earliest case that fails.
  bool fail_fast = false;
  Path out = "findings";
};

/// Generates and judges cases, then shrinks and saves each distinct finding. Case n depends only on
/// the seed, the ops, the declaration and n, and it runs unless the target is too slow for it.
Summary check(const CheckSettings& check, const RunSettings& settings);

}  // namespace tensorlaws
