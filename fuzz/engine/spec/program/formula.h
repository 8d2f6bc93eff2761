// Writes a program as C++ expressions. Every step is in float32.
#pragma once

#include "engine/spec/program/program.h"

namespace tensorlaws {

/// A step of a program that is being written.
class Formula {
 public:
  /// Appends the step.
  Formula(Program& program, Step step) : program_(&program), position_(program.steps.size()) {
    program.steps.push_back(std::move(step));
  }

  std::size_t position() const { return position_; }
  Dims shape() const { return program_->steps[position_].shape; }

  Formula constant(double value, Dims shape = {}) const;
  /// The numbers 0, 1, 2 and so on.
  Formula iota(Dims shape) const;

  /// An elementwise primitive with this as its first operand.
  Formula apply(Primitive op, const std::vector<Formula>& others = {},
                DType type = DType::Float32) const;
  /// A reduction keeps the last axis, with the size 1.
  Formula along_rows(Primitive op, bool recomputed = false) const;
  /// Both have rank 3.
  Formula times(const Formula& right) const;

  Formula reshaped(const Dims& shape) const;
  /// With the last two axes swapped.
  Formula transposed() const;
  /// A part of each row.
  Formula columns(std::uint32_t first, std::uint32_t count) const;
  /// Each row followed by the other's.
  Formula joined(const Formula& other) const;

  Formula operator+(const Formula& other) const { return apply(Primitive::Add, {other}); }
  Formula operator-(const Formula& other) const { return apply(Primitive::Subtract, {other}); }
  Formula operator*(const Formula& other) const { return apply(Primitive::Multiply, {other}); }
  Formula operator+(double number) const { return *this + constant(number); }
  Formula operator*(double number) const { return *this * constant(number); }

 private:
  Formula viewed(Dims shape, Strides strides, std::int64_t offset = 0) const;

  Program* program_;
  std::size_t position_;
};

}  // namespace tensorlaws
