// What a loss may give when its order is free. docs/judging.md states these bounds.
#pragma once

#include <span>

#include "engine/spec/cell_types.h"
#include "engine/spec/program/row_bounds.h"
#include "extension/losses.h"

namespace tensorlaws {

/// The interval of one cell.
struct LossBounds {
  Bounds bounds = kUnknown;
  /// An interval that is wider than this, and than its own values, decides nothing.
  double typical = INFINITY;
  /// A NaN among the inputs reaches the cell, however it is computed.
  bool is_nan = false;
};

/// A row's greatest logit, and the logarithm of the sum of its exponentials less that.
struct RowBounds {
  double top = 0;
  Bounds logarithm = kUnknown;
  bool has_nan = false;
};

/// Whether the rules admit more of a loss than its specified value.
bool frees_loss(const Rules& rules);

SumSlack loss_sums(const Rules& rules, const CellTypes& types);

LossBounds bound_mse_loss(const oracle::losses::Differences& differences, const SumSlack& sums);

/// Of the cell that adds up these positions of the broadcast shape.
LossBounds bound_mse_gradient(const oracle::losses::Differences& differences, float gradient,
                              std::span<const std::uint64_t> positions, const SumSlack& sums);

RowBounds bound_row(const oracle::losses::Logits& logits, std::uint64_t row, const SumSlack& sums);

LossBounds bound_cross_entropy(const oracle::losses::Logits& logits, const SumSlack& sums);

LossBounds bound_entropy_gradient(const oracle::losses::Logits& logits, const RowBounds& of_row,
                                  float gradient, std::uint64_t cell);

Admitted admit_loss(const LossBounds& loss);

}  // namespace tensorlaws
