#include "engine/spec/ops/loss_bounds.h"

#include "engine/spec/precision.h"

namespace tensorlaws {
namespace {

using oracle::losses::Differences;
using oracle::losses::Logits;

/// For the few operations around a sum, in whichever order a kernel takes them.
constexpr Slack kFewSteps{16 * kUnit};

/// Past this, a difference or a doubling may overflow.
constexpr double kSafelyFinite = FLT_MAX / 4;

Bounds point(double value) { return {value, value}; }

/// The division may come before the sum, so a term may underflow either way.
Bounds mean_of(const BoundedSum& sum, const SumSlack& sums, std::uint64_t count) {
  if (count == 0) return kUnknown;
  const auto terms = static_cast<double>(count);
  return padded(widened(sum.rounded(sums) / point(terms), kFewSteps), sums.absolute(terms));
}

Bounds bound_log_probability(double logit, const RowBounds& row) {
  if (logit == -INFINITY && row.logarithm.is_known()) return point(logit);
  const double size = std::abs(logit) + std::abs(row.top);
  if (!(size < kSafelyFinite)) return kUnknown;
  // A kernel may add the maximum to the logarithm first, and so round at the size of either.
  return padded(point(logit - row.top) + -row.logarithm, kArithmetic.relative * size);
}

}  // namespace

bool frees_loss(const Rules& rules) {
  Rules about_bits;
  about_bits.allow(Allowance::ZeroSign);
  about_bits.allow(Allowance::NanPayload);
  return rules.order == Order::Any || (rules.allowed & ~about_bits.allowed) != 0;
}

SumSlack loss_sums(const Rules& rules, const CellTypes& types) {
  const Precision precision = precision_of(rules, false, types);
  if (!precision.partial_sums) return {};
  const DType type = *precision.partial_sums;
  return {.narrow = {std::ldexp(1, -format_of(type).precision()), smallest_normal(type)},
          .narrows_every_term = precision.rounds_every_term,
          .largest = precision.largest};
}

LossBounds bound_mse_loss(const Differences& differences, const SumSlack& sums) {
  const std::uint64_t count = differences.plan.output.elements;
  BoundedSum sum;
  for (std::uint64_t position = 0; position < count; ++position) {
    const auto [input, target] = differences.operands(position);
    const double difference = static_cast<double>(input) - target;
    if (std::isnan(difference)) return {.is_nan = true};
    sum.add(point(difference * difference));
  }
  return {mean_of(sum, sums, count)};
}

LossBounds bound_mse_gradient(const Differences& differences, float gradient,
                              std::span<const std::uint64_t> positions, const SumSlack& sums) {
  const auto count = static_cast<double>(differences.plan.output.elements);
  const double scale = std::abs(gradient);
  BoundedSum sum;
  double sizes = 0;
  for (const std::uint64_t position : positions) {
    const auto [input, target] = differences.operands(position);
    const double difference = static_cast<double>(input) - target;
    if (std::isnan(difference * gradient)) return {.is_nan = true};
    sizes += std::abs(difference);
    // The first two factors may underflow, and the third then scales that up.
    const double underflow = 4 * FLT_MIN * (1 + scale + std::abs(difference));
    sum.add(padded(widened(point(2 * difference * gradient / count), kFewSteps),
                   input == 0 && target == 0 ? 0 : underflow));
  }
  const bool may_overflow = !(std::max(sizes, 1.0) * std::max(scale, 1.0) < kSafelyFinite);
  return {may_overflow ? kUnknown : sum.rounded(sums)};
}

RowBounds bound_row(const Logits& logits, std::uint64_t row, const SumSlack& sums) {
  double top = -INFINITY;
  for (std::uint64_t column = 0; column < logits.columns; ++column) {
    const double logit = logits.at(row, column);
    if (std::isnan(logit)) return {.has_nan = true};
    top = std::max(top, logit);
  }
  if (!(std::abs(top) < kSafelyFinite)) return {};
  double total = 0;
  double terms = 0;
  for (std::uint64_t column = 0; column < logits.columns; ++column) {
    const double logit = logits.at(row, column);
    total += std::exp(logit - top);
    terms += logit == -INFINITY ? 0 : 1;
  }
  const double relative = sums.relative(terms) + 24 * kUnit;
  if (relative >= 1 || total * (1 + relative) > sums.largest) return {};
  // Each exponent is off in proportion to its logit and the maximum. Weighted by their shares, the
  // logits lie within log(terms) of that maximum.
  const double exponents = 2 * kArithmetic.relative * (std::abs(top) + std::log(terms));
  return {top, padded(point(std::log(total)), exponents - std::log1p(-relative))};
}

LossBounds bound_cross_entropy(const Logits& logits, const SumSlack& sums) {
  BoundedSum sum;
  for (std::uint64_t row = 0; row < logits.targets.size(); ++row) {
    const RowBounds of_row = bound_row(logits, row, sums);
    if (of_row.has_nan) return {.is_nan = true};
    sum.add(-bound_log_probability(logits.at(row, logits.targets[row]), of_row));
  }
  return {mean_of(sum, sums, logits.targets.size()), 1};
}

LossBounds bound_entropy_gradient(const Logits& logits, const RowBounds& of_row, float gradient,
                                  std::uint64_t cell) {
  if (of_row.has_nan || std::isnan(gradient)) return {.is_nan = true};
  const std::uint64_t row = cell / logits.columns;
  const std::uint64_t column = cell % logits.columns;
  const Bounds logarithm = bound_log_probability(logits.at(row, column), of_row);
  const Bounds share{std::exp(logarithm.low), std::exp(logarithm.high)};
  if (!share.is_finite() || !(std::abs(gradient) * std::max(share.high, 1.0) < kSafelyFinite))
    return {};
  const double is_target = column == logits.targets[row] ? 1 : 0;
  const double scale = gradient / static_cast<double>(logits.targets.size());
  const Bounds difference =
      padded(share + point(-is_target), kFewSteps.relative * (share.high + is_target));
  return {padded(difference * point(scale), 4 * FLT_MIN * (1 + std::abs(gradient) + share.high)),
          std::max(std::abs(scale), 0x1p-100)};
}

Admitted admit_loss(const LossBounds& loss) {
  if (loss.is_nan) return {.any_nan = true};
  const Bounds& bounds = loss.bounds;
  if (!bounds.is_point() && !(bounds.magnitude() <= FLT_MAX && bounds.is_known()))
    return {.undecided = true};
  return {.interval = Interval{static_cast<float>(bounds.low), static_cast<float>(bounds.high)},
          .too_wide = bounds.high - bounds.low > std::max(loss.typical, absolute(bounds).low)};
}

}  // namespace tensorlaws
