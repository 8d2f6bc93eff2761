// The intervals of the primitives that combine many values.
#pragma once

#include <span>

#include "engine/spec/program/contract.h"

namespace tensorlaws {

using BoundsRow = std::span<const Bounds>;

/// A sum of terms in any order.
class BoundedSum {
 public:
  void add(const Bounds& term) {
    total_ = total_ + term;
    if (term.is_zero() || (term.is_point() && !term.is_finite())) return;
    ++terms_;
    sizes_ = {sizes_.low + std::abs(term.low), sizes_.high + std::abs(term.high)};
    largest_ = std::max(largest_, term.magnitude());
  }

  const Bounds& exact() const { return total_; }
  Bounds rounded(const SumSlack& slack) const;
  /// The greatest magnitude of a term.
  double largest() const { return largest_; }

 private:
  Bounds total_;
  /// The sums of the magnitudes of the lower ends, and of the upper ends.
  Bounds sizes_;
  double largest_ = 0;
  double terms_ = 0;
};

/// `result` has a cell for each of the row's, or one for the whole product.
void bound_running_product(BoundsRow row, std::span<Bounds> result);

/// `mixed` is the rounding that is admitted inside. A row of -inf gives `if_all_masked`.
void bound_softmax(BoundsRow logits, const Slack& mixed, const SumSlack& sums, bool recomputed,
                   const Bounds& if_all_masked, std::span<Bounds> shares);
Bounds bound_log_sum_exp(BoundsRow logits, const Slack& mixed, const SumSlack& sums);

/// Of equal values, the first.
Bounds bound_argmax(BoundsRow row);

// From the greatest down, with equal values in any order unless it is stable.
void bound_sorted(BoundsRow row, std::span<Bounds> result);
void bound_argsort(BoundsRow row, bool is_stable, std::span<Bounds> result);

/// An operand of a product, and what may happen to each of its values.
struct BoundedFactor {
  BoundsRow cells;
  Slack slack;
  /// A greater magnitude may overflow.
  double largest = FLT_MAX;
};

/// Of [batch, rows, terms] by [batch, terms, columns]. `shape` is the result's.
void bound_matmul(const BoundedFactor& left, const BoundedFactor& right, const Dims& shape,
                  const SumSlack& slack, std::span<Bounds> result);

}  // namespace tensorlaws
