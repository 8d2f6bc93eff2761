// Intervals in double precision, and their arithmetic. The rounding of a double is far below any
// slack that is added, so the ends need no directed rounding.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tensorlaws {

/// What one rounding, or several, may do to a value. It never changes the sign.
struct Slack {
  double relative = 0;
  /// From underflow.
  double absolute = 0;
  /// A smaller magnitude may become zero.
  double flushed_below = 0;

  auto operator<=>(const Slack&) const = default;

  /// One after the other.
  Slack operator+(const Slack& other) const {
    return {relative + other.relative + relative * other.relative, absolute + other.absolute,
            std::max(flushed_below, other.flushed_below)};
  }
  /// Either one.
  Slack operator|(const Slack& other) const {
    return {std::max(relative, other.relative), std::max(absolute, other.absolute),
            std::max(flushed_below, other.flushed_below)};
  }

  double lowered(double value) const {
    // Signs are random, so a branch on one would take most of the evaluator's time.
    const double less = value * (1 - std::copysign(relative, value)) - absolute;
    const auto vanishes =
        static_cast<std::uint64_t>(value >= 0) & static_cast<std::uint64_t>(less < flushed_below);
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(less) & (vanishes - 1));
  }
};

/// The values from `low` to `high`. If an end is NaN, nothing is known: the value may be NaN too.
struct Bounds {
  double low = 0;
  double high = 0;

  bool is_known() const { return low <= high; }
  bool is_point() const { return low == high; }
  bool is_zero() const { return low == 0 && high == 0; }
  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  bool holds(double value) const { return low <= value && value <= high; }
  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  double middle() const { return low / 2 + high / 2; }
};

inline constexpr Bounds kUnknown{NAN, NAN};

inline Bounds widened(const Bounds& value, const Slack& slack) {
  return {slack.lowered(value.low), -slack.lowered(-value.high)};
}

/// For an error that may change the sign.
inline Bounds padded(const Bounds& value, double error) {
  return {value.low - error, value.high + error};
}

inline Bounds hull(const Bounds& one, const Bounds& other) {
  if (!one.is_known() || !other.is_known()) return kUnknown;
  return {std::min(one.low, other.low), std::max(one.high, other.high)};
}

inline Bounds between(double one, double other) { return hull({one, one}, {other, other}); }

/// Of a function that is monotonic in each operand while the other stays fixed.
template <class Function>
Bounds at_corners(const Bounds& left, const Bounds& right, const Function& function) {
  const double a = function(left.low, right.low);
  const double b = function(left.low, right.high);
  const double c = function(left.high, right.low);
  const double d = function(left.high, right.high);
  if (std::isunordered(a, b) || std::isunordered(c, d)) return kUnknown;
  return {std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d))};
}

inline Bounds operator-(const Bounds& value) { return {-value.high, -value.low}; }

inline Bounds operator+(const Bounds& left, const Bounds& right) {
  // Opposite infinities give NaN.
  if (std::isnan(left.low + right.high) || std::isnan(left.high + right.low)) return kUnknown;
  return {left.low + right.low, left.high + right.high};
}

inline Bounds operator*(const Bounds& left, const Bounds& right) {
  if ((!right.is_finite() && left.holds(0)) || (!left.is_finite() && right.holds(0)))
    return kUnknown;
  return at_corners(left, right, [](double one, double other) { return one * other; });
}

inline Bounds operator/(const Bounds& left, const Bounds& right) {
  if (right.holds(0)) return kUnknown;
  return at_corners(left, right, [](double one, double other) { return one / other; });
}

inline Bounds absolute(const Bounds& value) {
  return {std::max(std::max(value.low, -value.high), 0.0), value.magnitude()};
}

inline Bounds maximum(const Bounds& left, const Bounds& right) {
  if (!left.is_known() || !right.is_known()) return kUnknown;
  return {std::max(left.low, right.low), std::max(left.high, right.high)};
}

}  // namespace tensorlaws
