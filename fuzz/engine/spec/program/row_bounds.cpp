#include "engine/spec/program/row_bounds.h"

#include <numeric>

namespace tensorlaws {
namespace {

/// Below this, the underflow of a double could matter to a quotient of weights.
constexpr double kLeastWeight = 1e-250;

bool is_all_known(BoundsRow row) { return std::ranges::all_of(row, &Bounds::is_known); }

/// The exponentials of a row of logits, each less the same number.
struct Exponentials {
  Exponentials(BoundsRow logits, const Slack& mixed) : weights(logits.size()) {
    for (const Bounds& logit : logits) top = maximum(top, logit);
    if (!top.is_finite()) return;
    const auto slack_at = [&](double logit, double distance) {
      return std::isinf(logit) ? 0
                               : kArithmetic.relative * (std::abs(logit) + top.magnitude()) +
                                     mixed.relative * distance;
    };
    shift = top.high + slack_at(top.high, 0);
    for (std::size_t at = 0; at < logits.size(); ++at) {
      const auto [low, high] = logits[at];
      if (high == -INFINITY) continue;
      weights[at] = {std::exp(low - slack_at(low, top.high - low) - shift),
                     std::exp(high + slack_at(high, top.high - high) - shift)};
      total = {total.low + weights[at].low, total.high + weights[at].high};
      ++terms;
    }
  }

  Bounds top{-INFINITY, -INFINITY};
  double shift = 0;
  std::vector<Bounds> weights;
  Bounds total;
  /// The logits that are not masked.
  double terms = 0;
};

/// What the sum, the exponential and the division may do to a share.
Slack share_slack(const Exponentials& row, const Slack& mixed, const SumSlack& sums) {
  // A step inside exp may underflow before its result does.
  return Slack{sums.relative(row.terms) + 24 * kUnit, kArithmetic.absolute, FLT_MIN} + mixed +
         mixed;
}

}  // namespace

Bounds BoundedSum::rounded(const SumSlack& slack) const {
  if (std::max(sizes_.low, sizes_.high) > slack.largest) return kUnknown;
  if (!total_.is_finite()) return total_.is_point() ? total_ : kUnknown;
  const double relative = slack.relative(terms_);
  // Past this, a term further inside its interval could give a sum further outside.
  const Bounds sizes =
      relative < 1 ? sizes_ : Bounds{sizes_.low + sizes_.high, sizes_.low + sizes_.high};
  Bounds sum = padded({total_.low - relative * sizes.low, total_.high + relative * sizes.high},
                      slack.absolute(terms_));
  // Terms of one sign cannot give the other.
  if (total_.low == sizes_.low) sum.low = std::max(sum.low, 0.0);
  if (total_.high == -sizes_.high) sum.high = std::min(sum.high, 0.0);
  return sum;
}

void bound_running_product(BoundsRow row, std::span<Bounds> result) {
  Bounds product{1, 1};
  // The extremes of a partial product, in any order.
  double least = 1;
  double most = 1;
  result.back() = product;
  for (std::size_t at = 0; at < row.size(); ++at) {
    product = widened(product * row[at], {kArithmetic.relative});
    least *= std::min(absolute(row[at]).low, 1.0);
    most *= std::max(row[at].magnitude(), 1.0);
    const bool may_underflow = least < 2 * FLT_MIN && !product.is_zero();
    result[std::min(at, result.size() - 1)] = most > FLT_MAX / 2 ? kUnknown
                                              : may_underflow
                                                  ? padded(hull(product, {}), FLT_MIN * most)
                                                  : product;
  }
}

void bound_softmax(BoundsRow logits, const Slack& mixed, const SumSlack& sums, bool recomputed,
                   const Bounds& if_all_masked, std::span<Bounds> shares) {
  const Exponentials row(logits, mixed);
  if (!row.top.is_finite() || row.total.high > sums.largest) {
    std::ranges::fill(shares, row.top.high == -INFINITY ? if_all_masked : kUnknown);
    return;
  }
  // The others' sum is that of a prefix and a suffix, since the total less one weight would cancel.
  Bounds after;
  for (std::size_t at = shares.size(); at-- > 0;) {
    shares[at] = after;
    after = {after.low + row.weights[at].low, after.high + row.weights[at].high};
  }
  const Slack slack = share_slack(row, mixed, sums);
  // A kernel may subtract the maximum and the total's logarithm as one rounded number. That
  // rounding loses at most the logarithm, and moves all shares the same way.
  const double drift = std::min(std::exp(kArithmetic.relative * row.top.magnitude()), row.terms);
  Bounds before;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    const auto [low, high] = row.weights[at];
    // A weight that is computed again need not be the one that went into the total.
    const double least_total = before.low + shares[at].low + (recomputed ? low : high);
    const double most_total = before.high + shares[at].high + (recomputed ? high : low);
    const Bounds share{low < kLeastWeight ? 0 : low / most_total, least_total >= kLeastWeight
                                                                      ? high / least_total
                                                                  : recomputed ? INFINITY
                                                                               : 1};
    shares[at] = logits[at].high == -INFINITY
                     ? Bounds{}
                     : widened({share.low / drift, share.high * drift}, slack);
    before = {before.low + low, before.high + high};
  }
}

Bounds bound_log_sum_exp(BoundsRow logits, const Slack& mixed, const SumSlack& sums) {
  const Exponentials row(logits, mixed);
  if (!row.top.is_finite()) return row.top.high == -INFINITY ? row.top : kUnknown;
  if (row.total.high > sums.largest) return kUnknown;
  const Bounds total = widened(row.total, share_slack(row, mixed, sums));
  const Bounds logarithm{std::log(total.low), std::log(total.high)};
  const Bounds result = logarithm + Bounds{row.shift, row.shift};
  // The logarithm is rounded before the maximum is added to it.
  return padded(result, (kArithmetic + mixed).relative * std::log(row.terms));
}

Bounds bound_argmax(BoundsRow row) {
  if (row.empty() || !is_all_known(row)) return kUnknown;
  // No later value wins unless it may be greater, and no earlier one unless it may be as great.
  const auto sure = std::ranges::max_element(row, {}, &Bounds::low);
  Bounds candidates =
      between(static_cast<double>(sure - row.begin()), static_cast<double>(sure - row.begin()));
  for (auto other = row.begin(); other != row.end(); ++other) {
    const auto at = static_cast<double>(other - row.begin());
    if (other < sure ? other->high >= sure->low : other->high > sure->low)
      candidates = hull(candidates, {at, at});
  }
  return candidates;
}

void bound_sorted(BoundsRow row, std::span<Bounds> result) {
  std::ranges::fill(result, kUnknown);
  if (!is_all_known(row)) return;
  std::vector<double> ends(row.size());
  for (const auto end : {&Bounds::low, &Bounds::high}) {
    std::ranges::transform(row, ends.begin(), end);
    std::ranges::sort(ends, std::greater());
    for (std::size_t at = 0; at < row.size(); ++at) result[at].*end = ends[at];
  }
}

void bound_argsort(BoundsRow row, bool is_stable, std::span<Bounds> result) {
  std::ranges::fill(result, kUnknown);
  if (!is_all_known(row)) return;
  std::vector<std::size_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(-row[at].high, at); });
  // Each run of values that overlap may come in any order.
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    double lowest = row[order[first]].low;
    Bounds places{INFINITY, -INFINITY};
    for (; end < order.size() && row[order[end]].high >= lowest; ++end) {
      lowest = std::min(lowest, row[order[end]].low);
      const auto place = static_cast<double>(order[end]);
      places = {std::min(places.low, place), std::max(places.high, place)};
    }
    const bool is_settled = is_stable && lowest == row[order[first]].high;
    for (std::size_t at = first; at < end; ++at) {
      const auto place = static_cast<double>(order[at]);
      result[at] = is_settled ? Bounds{place, place} : places;
    }
  }
}

}  // namespace tensorlaws
