#include "engine/judge/specified.h"

#include <algorithm>

#include "base/nat.h"
#include "engine/support/error.h"

namespace tensorlaws {

SpecifiedOutput::SpecifiedOutput(const Request& request, const Output& spec, std::size_t number)
    : request_(request), spec_(spec), number_(number) {
  require_type(spec.type, request.op->signature().outputs.at(number).type_in(request));
  const std::uint64_t count = element_count(shape());
  window_ = request.window.value_or(Window{.depth = depth_for(count), .count = count});
  slots_ = request.window ? window_.slots() : count;
  cells_ = std::min(slots_, oracle::nat::sub(window_.count, window_.base));
  if (window_.count > count) {
    throw UserError("the window's count is {}, but the output has only {} cells", window_.count,
                    count);
  }
  if (const int depth = request.huge ? kMaxHugeSizeLog2 : kMaxSizeLog2; depth_for(slots_) > depth) {
    throw UserError("the output has {} cells, past the limit of 2^{}; give a window", count, depth);
  }
}

Dims SpecifiedOutput::expected_shape() const {
  return request_.window ? Dims{static_cast<std::uint32_t>(slots_)} : shape();
}

double SpecifiedOutput::steps() const {
  return static_cast<double>(cells_) *
         static_cast<double>(std::max<std::uint64_t>(spec_.steps_per_cell, 1));
}

std::uint64_t SpecifiedOutput::cells_among(std::uint64_t first, std::uint64_t count) const {
  return std::min(count, oracle::nat::sub(cells_, first));
}

void SpecifiedOutput::fill_values(std::uint64_t first, WritableElements row) const {
  const std::uint64_t cells = cells_among(first, row.size());
  if (cells > 0) spec_.values(window_.base + first, row.subspan(0, cells));
  std::ranges::fill(row.subspan(cells, row.size() - cells).bytes, std::byte{0});
}

void SpecifiedOutput::fill_admitted(std::uint64_t first, const Rules& rules,
                                    std::span<Admitted> row) const {
  const std::uint64_t cells = cells_among(first, row.size());
  if (cells > 0) spec_.admit(window_.base + first, rules, row.first(cells));
  std::ranges::fill(row.subspan(cells), Admitted{.exact = Element(spec_.type, 0).widened()});
}

Element SpecifiedOutput::value(std::uint64_t slot) const {
  return slot < cells_ ? spec_.value_at(window_.base + slot) : Element(spec_.type, 0);
}

Admitted SpecifiedOutput::admitted(std::uint64_t slot, const Rules& rules) const {
  Admitted one;
  fill_admitted(slot, rules, {&one, 1});
  return one;
}

std::vector<std::vector<std::uint64_t>> SpecifiedOutput::distinct_cells(const Rules& rules) const {
  if (!spec_.distinct_cells) return {};
  std::vector<std::vector<std::uint64_t>> groups = spec_.distinct_cells();
  for (std::vector<std::uint64_t>& cells : groups)
    std::erase_if(cells, [&](std::uint64_t cell) { return admitted(cell, rules).undecided; });
  return groups;
}

Ruling SpecifiedOutput::rule(std::uint64_t slot, Element got, const Rules& rules) const {
  // For a formula, the specified value is much cheaper to compute than the admitted set. For a sum
  // it is not.
  if (!spec_.terms && spec_.is_value_enough(rules) && same(slot, got, value(slot))) {
    return Ruling::Right;
  }
  return rule_on_other_value(slot, got, rules);
}

Ruling SpecifiedOutput::rule_on_other_value(std::uint64_t slot, Element got,
                                            const Rules& rules) const {
  if (spec_.error_bound && slot < cells_) {
    const std::optional<Interval> bound = spec_.error_bound(window_.base + slot, rules);
    if (bound && bound->holds(got.as_float())) return Ruling::Right;
  }
  return admitted(slot, rules).rule(got);
}

std::string SpecifiedOutput::show_slot(std::uint64_t slot) const {
  if (slot >= cells_) return fmt::format("slot {} (past the count)", slot);
  const std::string cell = "cell " + show_cell(shape(), window_.base + slot);
  const std::vector<OutputSlot>& outputs = request_.op->signature().outputs;
  if (outputs.size() > 1) return fmt::format("{} of {}", cell, outputs[number_].name);
  return request_.window ? fmt::format("{} (slot {})", cell, slot) : cell;
}

Specified::Specified(const Request& request) : specification_(specify(request)) {
  if (!specification_) return;
  if (request.window && specification_->size() > 1) {
    throw UserError("{} has several outputs, so it cannot have a window", request.op->name());
  }
  for (const Output& output : *specification_)
    outputs_.emplace_back(request, output, outputs_.size());
}

std::optional<Refusal> Specified::refusal() const {
  return specification_ ? std::nullopt : std::optional(specification_.error());
}

std::uint64_t Specified::slots() const {
  std::uint64_t slots = 0;
  for (const SpecifiedOutput& output : outputs_) slots += output.slots();
  return slots;
}

double Specified::steps() const {
  double steps = 0;
  for (const SpecifiedOutput& output : outputs_) steps += output.steps();
  return steps;
}

Expectation Specified::expectation() const {
  if (!specification_) return std::unexpected(specification_.error());
  if (slots() > kMaxElements) throw UserError("a huge output has too many cells to list");
  std::vector<Tensor> tensors;
  for (const SpecifiedOutput& output : outputs_) {
    Tensor& tensor = tensors.emplace_back(output.spec().type, output.expected_shape());
    tensor.resize(output.slots());
    output.fill_values(0, tensor.elements());
  }
  return tensors;
}

}  // namespace tensorlaws
