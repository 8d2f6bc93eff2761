#include "engine/judge/row.h"

#include <algorithm>

namespace tensorlaws {

std::size_t SpecifiedRow::move_to(std::span<const std::uint64_t> slots) {
  // The judge stops at the first wrong cell, so the rest of a row may be wasted work.
  constexpr std::uint64_t kMostSteps = 1 << 10;
  const std::size_t longest = std::min<std::size_t>(
      slots.size(), 1 + kMostSteps / std::max<std::uint64_t>(specified_.spec().steps_per_cell, 1));
  first_ = slots.front();
  length_ = 1;
  while (length_ < longest && slots[length_] == first_ + length_) ++length_;
  values_.resize(0);
  admitted_.clear();
  return length_;
}

Elements SpecifiedRow::values() {
  if (values_.bytes.empty()) {
    values_.resize(length_);
    specified_.fill_values(first_, values_.elements());
  }
  return std::as_const(values_).elements();
}

bool SpecifiedRow::is_all_specified(Elements output) {
  const std::span got = output.subspan(first_, length_).bytes;
  return specified_.spec().is_value_enough(rules_) &&
         std::memcmp(got.data(), values().bytes.data(), got.size()) == 0;
}

Ruling SpecifiedRow::rule(std::uint64_t slot, Element got) {
  if (specified_.spec().is_value_enough(rules_)) {
    if (specified_.same(slot, got, value(slot))) return Ruling::Right;
    return specified_.rule_on_other_value(slot, got, rules_);
  }
  if (admitted_.empty()) {
    admitted_.resize(length_);
    specified_.fill_admitted(first_, rules_, admitted_);
  }
  return admitted_[slot - first_].rule(got);
}

}  // namespace tensorlaws
