// Evaluates a program to one value for each cell.
#pragma once

#include "engine/spec/program/evaluate.h"

namespace tensorlaws {

/// How `evaluate_points` rounds.
struct PointRounding {
  /// By default every operation is one of float32, sums run in increasing order from +0.0, and each
  /// step's result is rounded to its type. With this, no operation is rounded further than to a
  /// double.
  bool in_float64 = false;
  /// Every computed result is also rounded to this type's precision.
  std::optional<DType> results;
  /// And the running total of every sum and product to this one.
  std::optional<DType> running_sums;
};

/// An integer that is not defined, as after a division by zero, is NaN.
std::vector<SharedCells<double>> evaluate_points(const Program& program,
                                                 std::span<const Input> inputs,
                                                 const PointRounding& rounding = {});

}  // namespace tensorlaws
