// The interval of a product, from the middles and the greatest magnitudes of its factors.
#include <array>
#include <utility>

#include "engine/spec/program/row_bounds.h"

namespace tensorlaws {
namespace {

struct Centred {
  double middle = 0;
  double magnitude = 0;
};

/// How many terms of a row or a column are not zero. Infinite if one may be infinite or NaN.
Centred centred(const Bounds& value, const BoundedFactor& factor, double& count) {
  const Bounds wide = widened(value, factor.slack);
  if (!(wide.low >= -factor.largest && wide.high <= factor.largest)) {
    count = INFINITY;
    return {};
  }
  // Zeros may come at random, so they get no branch.
  count += static_cast<double>(wide.magnitude() > 0);
  return {wide.middle(), wide.magnitude()};
}

/// The right operand of one batch, and one row of the result at a time.
class BoundedProduct {
 public:
  BoundedProduct(BoundsRow matrix, const BoundedFactor& factor, std::size_t columns)
      : columns_(columns),
        middles_(matrix.size()),
        magnitudes_(matrix.size()),
        counts_(columns),
        sums_(3 * columns) {
    for (std::size_t start = 0; start < matrix.size(); start += columns) {
      for (std::size_t column = 0; column < columns; ++column) {
        const Centred value = centred(matrix[start + column], factor, counts_[column]);
        middles_[start + column] = value.middle;
        magnitudes_[start + column] = value.magnitude;
      }
    }
  }

  void multiply(BoundsRow line, const BoundedFactor& factor, const SumSlack& slack,
                std::span<Bounds> result) {
    std::ranges::fill(sums_, 0);
    double count = 0;
    Terms terms;
    std::size_t held = 0;
    for (std::size_t k = 0; k < line.size(); ++k) {
      terms[held] = {centred(line[k], factor, count), k * columns_};
      held += terms[held].factor.magnitude == 0 ? 0 : 1;
      if (held < terms.size() && (held == 0 || k + 1 < line.size())) continue;
      std::ranges::fill(std::span(terms).subspan(std::exchange(held, 0)), ScaledRow{});
      add_terms(terms, sums_.data(), &sums_[columns_], &sums_[2 * columns_]);
    }
    for (std::size_t column = 0; column < columns_; ++column) {
      const double middle = sums_[column];
      const double inner = sums_[columns_ + column];
      const double outer = sums_[2 * columns_ + column];
      const double nonzero = outer == 0 ? 0 : std::min(count, counts_[column]);
      const bool is_bounded = std::isfinite(count + counts_[column]) && outer <= slack.largest;
      result[column] =
          is_bounded ? padded({middle, middle}, outer - inner + slack.relative(nonzero) * outer +
                                                    slack.absolute(nonzero))
                     : kUnknown;
    }
  }

 private:
  /// A row of the matrix, by where it starts, and what it is multiplied by.
  struct ScaledRow {
    Centred factor;
    std::size_t start = 0;
  };
  /// Several at once, so that the sums are loaded and stored less often.
  using Terms = std::array<ScaledRow, 4>;

  /// A term is within the product of the magnitudes, less that of the middles, of the latter.
  void add_terms(const Terms terms, double* __restrict middle, double* __restrict inner,
                 double* __restrict outer) const {
    const double* middles = middles_.data();
    const double* magnitudes = magnitudes_.data();
    for (std::size_t column = 0; column < columns_; ++column) {
      for (const auto& [factor, start] : terms) {
        const double term = factor.middle * middles[start + column];
        middle[column] += term;
        inner[column] += std::abs(term);
        outer[column] += factor.magnitude * magnitudes[start + column];
      }
    }
  }

  std::size_t columns_;
  std::vector<double> middles_;
  std::vector<double> magnitudes_;
  std::vector<double> counts_;
  std::vector<double> sums_;
};

}  // namespace

void bound_matmul(const BoundedFactor& left, const BoundedFactor& right, const Dims& shape,
                  const SumSlack& slack, std::span<Bounds> result) {
  const std::size_t rows = shape[1];
  const std::size_t columns = shape[2];
  const std::size_t terms = left.cells.size() / (shape[0] * rows);
  for (std::size_t batch = 0; batch < shape[0]; ++batch) {
    BoundedProduct product(right.cells.subspan(batch * terms * columns, terms * columns), right,
                           columns);
    for (std::size_t row = batch * rows; row < (batch + 1) * rows; ++row) {
      product.multiply(left.cells.subspan(row * terms, terms), left, slack,
                       result.subspan(row * columns, columns));
    }
  }
}

}  // namespace tensorlaws
