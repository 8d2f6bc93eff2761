#include "engine/spec/program/views.h"

#include <algorithm>
#include <numeric>

namespace tensorlaws {
namespace {

using namespace primitives;

/// The first step that has the same cells as this one.
std::size_t owner_of_cells(const Program& program, std::size_t position) {
  while (keeps_cells(program, program.steps[position]))
    position = program.steps[position].operands[0];
  return position;
}

Dims without_ones(Dims shape) {
  std::erase(shape, 1);
  return shape;
}

/// For each cell of a view, the cell of its base.
std::vector<std::uint64_t> places_in_base(const Step& view) {
  std::vector<std::uint64_t> places(element_count(view.shape));
  for_each_place(view.shape, view.strides,
                 [&](std::uint64_t at, std::int64_t place) { places[at] = view.offset + place; });
  return places;
}

}  // namespace

bool keeps_cells(const Program& program, const Step& step) {
  if (step.op != Cast && step.op != AsStrided) return false;
  if (element_count(step.shape) != element_count(program.operand(step).shape)) return false;
  if (step.op == Cast) return step.type == DType::Float32 && is_float(program.operand(step).type);
  const Strides plain = contiguous_strides(step.shape);
  for (std::size_t axis = 0; axis < plain.size(); ++axis) {
    if (step.shape[axis] != 1 && step.strides[axis] != plain[axis]) return false;
  }
  return true;
}

std::optional<InputView> weights_of(const Program& program, const Step& step) {
  if (step.op != Matmul) return std::nullopt;
  const Dims& shape = program.operand(step, 1).shape;
  const std::size_t owner = owner_of_cells(program, step.operands[1]);
  const Step& view = program.steps[owner];
  if (view.op == Load) return InputView{owner, contiguous_strides(shape)};
  if (view.op != AsStrided || without_ones(view.shape) != without_ones(shape)) return std::nullopt;
  InputView weights{owner_of_cells(program, view.operands[0]), Strides(shape.size()), view.offset};
  if (program.steps[weights.input].op != Load) return std::nullopt;
  for (std::size_t axis = 0, own = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    while (view.shape[own] == 1) ++own;
    weights.strides[axis] = view.strides[own++];
  }
  return weights;
}

std::vector<bool> evaluated_steps(const Program& program) {
  std::vector<bool> is_needed(program.steps.size());
  for (const ProgramOutput& output : program.outputs) is_needed[output.step] = true;
  for (std::size_t at = is_needed.size(); at-- > 0;) {
    if (!is_needed[at]) continue;
    const Step& step = program.steps[at];
    const std::size_t read = weights_of(program, step) ? 1 : step.operands.size();
    for (const std::size_t operand : std::span(step.operands).first(read))
      is_needed[operand] = true;
  }
  return is_needed;
}

std::vector<std::vector<std::uint64_t>> cells_by_sorted_row(const Program& program,
                                                            const Step& step) {
  const auto is_wide_integer = [](DType type) { return !is_float(type) && size_of(type) >= 4; };
  std::vector<const Step*> views;
  const Step* sort = &step;
  for (; is_wide_integer(sort->type); sort = &program.operand(*sort)) {
    if (sort->op == AsStrided) views.push_back(sort);
    const bool only_casts = sort->op == Cast && sort->shape == program.operand(*sort).shape;
    if (sort->op != AsStrided && !only_casts) break;
  }
  if ((sort->op != ArgSort && sort->op != StableArgSort) || element_count(step.shape) == 0)
    return {};

  std::vector<std::uint64_t> places(element_count(step.shape));
  std::iota(places.begin(), places.end(), 0);
  for (const Step* view : views) {
    const std::vector<std::uint64_t> in_base = places_in_base(*view);
    for (std::uint64_t& place : places) place = in_base[place];
  }
  // A view may show one place twice.
  std::vector<bool> is_shown(element_count(sort->shape));
  std::vector<std::vector<std::uint64_t>> rows(is_shown.size() / sort->shape.back());
  for (std::uint64_t cell = 0; cell < places.size(); ++cell) {
    if (!is_shown[places[cell]]) rows[places[cell] / sort->shape.back()].push_back(cell);
    is_shown[places[cell]] = true;
  }
  std::erase_if(rows, [](const auto& cells) { return cells.size() < 2; });
  return rows;
}

}  // namespace tensorlaws
