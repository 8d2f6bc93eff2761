#include "judge/specified.h"

#include <algorithm>

#include "base/f32.h"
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
  if (slots_ > kMaxElements) {
    throw UserError("the output has {} cells, past the limit of 2^{}; give a window", count,
                    kMaxDepth);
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
  return slot < cells_ ? output().by_law(window_.base + slot) : 0.0F;
}

bool Specified::same(std::uint64_t slot, float a, float b) const {
  const bool exact = request_.op->signature().copies || slot >= cells_;
  return exact ? oracle::f32::same_copy(a, b) : oracle::f32::same_result(a, b);
}

std::string Specified::show_slot(std::uint64_t slot) const {
  if (slot >= cells_) return fmt::format("slot {} (past the count)", slot);
  const std::string cell = "cell " + show_cell(output().shape, window_.base + slot);
  return request_.window ? fmt::format("{} (slot {})", cell, slot) : cell;
}

Expectation Specified::expectation() const {
  if (!specification_) return std::unexpected(specification_.error());
  Tensor tensor{expected_shape(), Values(slots_)};
  for (std::uint64_t slot = 0; slot < cells_; ++slot) tensor.values[slot] = word(slot);
  return tensor;
}

}  // namespace tensorlaws
