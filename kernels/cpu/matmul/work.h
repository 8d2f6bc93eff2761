#pragma once

#include <memory>

#include "cpu/kernel.h"

namespace tensorlaws::kernels::internal {

/// One side of a product, as lines of terms: the left's rows, or the right's columns. One of the
/// two steps is 1.
struct Lines {
  const float* words;
  int64_t line_step;
  int64_t term_step;

  Lines from(int64_t line, int64_t term) const {
    return {words + line * line_step + term * term_step, line_step, term_step};
  }
};

struct BatchedLines {
  Lines lines;
  /// How far the side moves along each batch axis: 0 where it is broadcast.
  int64_t outer_step;
  int64_t inner_step;
};

/// An output [outer_batches, inner_batches, rows, columns] whose cells each fold `terms` products.
struct ProductWork {
  BatchedLines left;
  BatchedLines right;
  int64_t outer_batches;
  int64_t inner_batches;
  int64_t rows;
  int64_t columns;
  int64_t terms;
};

std::shared_ptr<const Kernel> make_kernel(const ProductWork& work);

}  // namespace tensorlaws::kernels::internal
