#include "judge/specified.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/f32.h"
#include "case/word.h"
#include "support/error.h"

namespace tensorlaws {

Specified::Specified(const Case& request)
    : request_(request), specification_(request.op->specify(request)) {
  if (!specification_) return;
  const std::uint64_t count = element_count(output().shape);
  window_ = request.window.value_or(Window{.depth = depth_for(count), .count = count});
  slots_ = request.window ? window_.slots() : count;
  cells_ = std::min(slots_, oracle::nat::sub(window_.count, window_.base));
  if (window_.count > count) {
    throw UserError("the window's count is {}, but the output has only {} cells", window_.count,
                    count);
  }
  if (const int depth = request.huge ? kMaxHugeDepth : kMaxDepth; depth_for(slots_) > depth) {
    throw UserError("the output has {} cells, past the limit of 2^{}; give a window", count, depth);
  }
}

std::optional<Refusal> Specified::refusal() const {
  return specification_ ? std::nullopt : std::optional(specification_.error());
}

Dims Specified::expected_shape() const {
  return request_.window ? Dims{static_cast<std::uint32_t>(slots_)} : output().shape;
}

double Specified::steps() const {
  return static_cast<double>(cells_) *
         static_cast<double>(std::max<std::uint64_t>(output().steps_per_cell, 1));
}

float Specified::word(std::uint64_t slot) const {
  if (slot >= cells_) return 0;
  if (std::exchange(last_slot_, slot) != slot) last_word_ = output().by_law(window_.base + slot);
  return last_word_;
}

Ruling Specified::rule(std::uint64_t slot, float got, const Rules& rules) const {
  if (rules.is_strict() || slot >= cells_) return Ruling::right_if(same(slot, got, word(slot)));
  const std::uint64_t cell = window_.base + slot;
  if (output().terms) {
    const std::vector<Term> terms = output().terms(cell);
    if (needs_free_order(terms, rules)) return rule_in_any_order(terms, got, rules);
  }
  const float due = word(slot);
  if (same(slot, got, due) || (rules.allows(Allowance::ZeroSign) && got == 0 && due == 0) ||
      (rules.allows(Allowance::NanPayload) && std::isnan(got) && std::isnan(due))) {
    return {Ruling::Is::Right};
  }
  if (output().rule) return output().rule(cell, got, rules);
  return Ruling::right_if(rules.allows(Allowance::FlushSubnormals) && got == 0 &&
                          is_subnormal(due));
}

bool Specified::same(std::uint64_t slot, float a, float b) const {
  const bool exact = output().copies || slot >= cells_;
  return exact ? oracle::f32::same_copy(a, b) : oracle::f32::same_result(a, b);
}

std::string Specified::show_slot(std::uint64_t slot) const {
  if (slot >= cells_) return fmt::format("slot {} (past the count)", slot);
  const std::string cell = "cell " + show_cell(output().shape, window_.base + slot);
  return request_.window ? fmt::format("{} (slot {})", cell, slot) : cell;
}

Expectation Specified::expectation() const {
  if (!specification_) return std::unexpected(specification_.error());
  if (slots_ > kMaxElements) throw UserError("a huge output has too many cells to list");
  Tensor tensor{expected_shape(), Values(slots_)};
  for (std::uint64_t slot = 0; slot < cells_; ++slot) tensor.values[slot] = word(slot);
  return tensor;
}

}  // namespace tensorlaws
