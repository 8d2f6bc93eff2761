// Runs a program's steps in order. What a cell is, and how it is computed, is up to a domain.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "engine/spec/program/views.h"
#include "engine/tensor/seeded.h"

namespace tensorlaws {

/// A step's elements in row-major order. Steps that hold the same ones share them.
template <class Cell>
using SharedCells = std::shared_ptr<std::vector<Cell>>;

/// An operand of an elementwise step, stretched to that step's shape.
template <class Cell>
class Stretched {
 public:
  Stretched(SharedCells<Cell> cells, const Dims& shape, const Dims& result)
      : cells_(std::move(cells)) {
    if (cells_->size() == 1) step_ = 0;
    if (cells_->size() == 1 || cells_->size() == element_count(result)) return;
    Strides strides = contiguous_strides(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      strides[axis] *= shape[axis] == 1 ? 0 : 1;
    strides.insert(strides.begin(), result.size() - shape.size(), 0);
    auto whole = std::make_shared<std::vector<Cell>>(element_count(result));
    for_each_place(result, strides,
                   [&](std::uint64_t at, std::int64_t place) { (*whole)[at] = (*cells_)[place]; });
    cells_ = std::move(whole);
  }

  const Cell& operator[](std::size_t at) const { return (*cells_)[at * step_]; }

 private:
  SharedCells<Cell> cells_;
  std::size_t step_ = 1;
};

/// The domain has a type `Cell`, and functions that fill in a step's cells:
///
///   static Cell exactly(double value), for a float input
///   Cell of_value(double value, DType type), for any other input or a constant
///   void elementwise(position, operands, result)
///   void along_row(position, row, result), for one row
///   void multiply(position, shape, left, right, result), for some columns of a product
///   void look_up(position, operands, result)
template <class Domain>
class Evaluation {
 public:
  using Cell = typename Domain::Cell;

  Evaluation(const Program& program, const Domain& domain)
      : program_(program),
        domain_(domain),
        last_uses_(program.last_uses()),
        held_(program.steps.size()) {}

  /// The cells of each output. The inputs must be expanded, and fit the program.
  std::vector<SharedCells<Cell>> run(std::span<const Input> inputs) && {
    inputs_ = inputs;
    const std::vector<bool> is_needed = evaluated_steps(program_);
    for (std::size_t at = 0; at < held_.size(); ++at) {
      if (is_needed[at]) held_[at] = at < inputs.size() ? loaded(inputs[at]) : computed(at);
      for (const std::size_t operand : program_.steps[at].operands) {
        if (last_uses_[operand] == at) held_[operand].reset();
      }
      if (last_uses_[at] == at) held_[at].reset();
    }
    std::vector<SharedCells<Cell>> outputs;
    outputs.reserve(program_.outputs.size());
    for (const ProgramOutput& output : program_.outputs) outputs.push_back(held_[output.step]);
    return outputs;
  }

 private:
  /// Few enough for the cache, and no power of two, whose rows would share its sets.
  static constexpr std::uint32_t kPanelColumns = 72;

  Cell cell_of(const Elements& elements, std::uint64_t at) const {
    return is_float(elements.type) ? Domain::exactly(elements[at].as_float())
                                   : domain_.of_value(elements[at].as_double(), elements.type);
  }

  SharedCells<Cell> loaded(const Input& input) const {
    const Elements elements = input.elements();
    auto cells = std::make_shared<std::vector<Cell>>(elements.size());
    for (std::uint64_t at = 0; at < cells->size(); ++at) (*cells)[at] = cell_of(elements, at);
    return cells;
  }

  /// Some columns of one batch of the weights, from the place of their first element.
  void load_panel(const InputView& weights, std::int64_t start, std::uint32_t terms,
                  std::uint32_t columns, std::vector<Cell>& panel) const {
    constexpr std::uint32_t kTermsPerLine = 16;
    const Elements elements = inputs_[weights.input].elements();
    const std::span floats = elements.type == DType::Float32 ? inputs_[weights.input].values()
                                                             : std::span<const float>();
    panel.resize(std::size_t{terms} * columns);
    for (std::uint64_t first = 0; first < terms; first += kTermsPerLine) {
      for (std::int64_t column = 0; column < columns; ++column) {
        for (std::uint64_t k = first; k < std::min<std::uint64_t>(first + kTermsPerLine, terms);
             ++k) {
          const std::int64_t place = start + column * weights.strides[2] +
                                     static_cast<std::int64_t>(k) * weights.strides[1];
          panel[k * columns + column] =
              floats.empty() ? cell_of(elements, place) : Domain::exactly(floats[place]);
        }
      }
    }
  }

  void multiply_by_weights(std::size_t position, const InputView& weights,
                           std::span<Cell> result) const {
    const Step& step = program_.steps[position];
    const std::uint32_t terms = program_.terms_of(step);
    const std::size_t rows = step.shape[1];
    const std::size_t columns = step.shape[2];
    std::vector<Cell> panel;
    std::vector<Cell> part;
    for (std::int64_t batch = 0; batch < step.shape[0]; ++batch) {
      const auto left = std::span<const Cell>(*held_[step.operands[0]])
                            .subspan(batch * rows * terms, rows * terms);
      for (std::int64_t first = 0; first < step.shape[2]; first += kPanelColumns) {
        const auto width =
            static_cast<std::uint32_t>(std::min<std::size_t>(kPanelColumns, columns - first));
        load_panel(weights,
                   weights.offset + batch * weights.strides[0] + first * weights.strides[2], terms,
                   width, panel);
        part.assign(rows * width, Cell{});
        domain_.multiply(position, {1, step.shape[1], width}, left, panel, part);
        for (std::size_t row = 0; row < rows; ++row)
          std::copy_n(&part[row * width], width, &result[(batch * rows + row) * columns + first]);
      }
    }
  }

  SharedCells<Cell> updated(std::size_t position) const {
    const Step& step = program_.steps[position];
    const auto [base, source] = std::pair(step.operands[0], step.operands[1]);
    // A concatenation is a chain of updates, which must not each copy the whole.
    const bool is_spare =
        last_uses_[base] == position && base != source && held_[base].use_count() == 1;
    SharedCells<Cell> cells =
        is_spare ? held_[base] : std::make_shared<std::vector<Cell>>(*held_[base]);
    for_each_place(program_.steps[source].shape, step.strides,
                   [&](std::uint64_t at, std::int64_t place) {
                     (*cells)[step.offset + place] = (*held_[source])[at];
                   });
    return cells;
  }

  SharedCells<Cell> computed(std::size_t position) const {
    const Step& step = program_.steps[position];
    if (keeps_cells(program_, step)) return held_[step.operands[0]];
    if (step.op == Primitive::Update) return updated(position);
    auto cells = std::make_shared<std::vector<Cell>>(element_count(step.shape));
    if (cells->empty()) return cells;
    if (const std::optional<InputView> weights = weights_of(program_, step)) {
      multiply_by_weights(position, *weights, *cells);
    } else {
      fill(position, *cells);
    }
    return cells;
  }

  void fill(std::size_t position, std::span<Cell> result) const {
    const Step& step = program_.steps[position];
    std::vector<std::span<const Cell>> operands;
    operands.reserve(step.operands.size());
    for (const std::size_t operand : step.operands) operands.emplace_back(*held_[operand]);
    if (step.op == Primitive::Constant && step.values.size() == 1) {
      std::ranges::fill(result, domain_.of_value(step.values.front(), step.type));
    } else if (operands.empty()) {
      for (std::size_t at = 0; at < result.size(); ++at) {
        result[at] = domain_.of_value(
            step.op == Primitive::Iota ? static_cast<double>(at) : step.values[at], step.type);
      }
    } else if (step.op == Primitive::AsStrided) {
      for_each_place(step.shape, step.strides, [&](std::uint64_t at, std::int64_t place) {
        result[at] = operands[0][step.offset + place];
      });
    } else if (is_elementwise(step.op)) {
      std::vector<Stretched<Cell>> stretched;
      stretched.reserve(step.operands.size());
      for (const std::size_t operand : step.operands)
        stretched.emplace_back(held_[operand], program_.steps[operand].shape, step.shape);
      domain_.elementwise(position, stretched, result);
    } else if (is_along_rows(step.op)) {
      const std::size_t length = program_.terms_of(step);
      const std::size_t given = is_reduction(step.op) ? 1 : length;
      for (std::size_t row = 0; row * given < result.size(); ++row) {
        domain_.along_row(position, operands[0].subspan(row * length, length),
                          result.subspan(row * given, given));
      }
    } else if (step.op == Primitive::Matmul) {
      domain_.multiply(position, step.shape, operands[0], operands[1], result);
    } else {
      domain_.look_up(position, operands, result);
    }
  }

  const Program& program_;
  const Domain& domain_;
  std::span<const Input> inputs_;
  std::vector<std::size_t> last_uses_;
  std::vector<SharedCells<Cell>> held_;
};

}  // namespace tensorlaws
