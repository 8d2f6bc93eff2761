// What follows from a program's views, without evaluating it.
#pragma once

#include <optional>
#include <vector>

#include "engine/spec/program/program.h"

namespace tensorlaws {

/// Whether a step only reshapes or widens its operand, and so needs no cells of its own.
bool keeps_cells(const Program& program, const Step& step);

/// Where a step's elements lie among those of an input.
struct InputView {
  std::size_t input = 0;
  Strides strides;
  std::int64_t offset = 0;
};

/// Set for a product whose right operand is a view of an input. It is read from there, since a
/// layer's weights may be far larger than all other steps together.
std::optional<InputView> weights_of(const Program& program, const Step& step);

/// For each step, whether the evaluator needs its cells.
std::vector<bool> evaluated_steps(const Program& program);

}  // namespace tensorlaws
