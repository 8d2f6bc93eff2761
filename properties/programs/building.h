// Small programs, written by hand or drawn at random.
#pragma once

#include "engine/generate/choices.h"
#include "engine/spec/program/program_op.h"

namespace tensorlaws::testing {

class ProgramBuilder {
 public:
  // Each gives the new step's position.
  std::size_t input(DType type, Dims shape, std::optional<Interval> range = {});
  std::size_t add(Step step);
  /// With the shape that follows from the first operand's.
  std::size_t apply(Primitive op, std::vector<std::size_t> operands,
                    std::optional<DType> type = {});

  const Step& step(std::size_t position) const { return program_.steps[position]; }
  std::size_t last() const { return program_.steps.size() - 1; }

  /// Its output is the last step. The inputs have no elements yet.
  Request request() const;

 private:
  Program program_;
};

/// A few steps of any kind on matrices, with values as the generator draws them.
Request draw_program_request(Choices& choices);

}  // namespace tensorlaws::testing
