#include "engine/spec/program/views.h"

#include <algorithm>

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

}  // namespace tensorlaws
