#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/judge/specified.h"

namespace tensorlaws {

/// The specification's answers for some consecutive slots. It is asked once for all of a target's
/// variants, and only for what the rules need.
class SpecifiedRow {
 public:
  SpecifiedRow(const SpecifiedOutput& specified, const Rules& rules)
      : specified_(specified), rules_(rules), values_(specified.spec().type, {}) {}

  /// Moves to the first of these slots, and gives how many of them the row then holds.
  std::size_t move_to(std::span<const std::uint64_t> slots);

  /// Whether every slot of the row holds the specified bits in this output, and that makes it
  /// right.
  bool is_all_specified(Elements output);

  // `slot` is in the row.
  Element value(std::uint64_t slot) { return values()[slot - first_]; }
  Ruling rule(std::uint64_t slot, Element got);

 private:
  Elements values();

  const SpecifiedOutput& specified_;
  const Rules& rules_;
  std::uint64_t first_ = 0;
  std::size_t length_ = 0;
  // Each is empty until it is needed.
  Tensor values_;
  std::vector<Admitted> admitted_;
};

}  // namespace tensorlaws
