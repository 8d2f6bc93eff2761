#include "engine/spec/program/function_bounds.h"

#include <numbers>

#include "engine/spec/program/contract.h"
#include "engine/spec/program/functions.h"

namespace tensorlaws {
namespace {

using namespace primitives;

Bounds bound_wave(Primitive op, const Bounds& angle, bool approximates) {
  using std::numbers::pi;
  if (!angle.is_finite()) return kUnknown;
  const UnaryFunction wave = unary_function(op);
  Bounds result = between(wave(angle.low), wave(angle.high));
  const auto reaches = [&](double phase) {
    return std::floor((angle.high - phase) / (2 * pi)) >= std::ceil((angle.low - phase) / (2 * pi));
  };
  const double crest = op == Sin ? pi / 2 : 0;
  if (reaches(crest)) result.high = 1;
  if (reaches(crest + pi)) result.low = -1;
  const double reach = angle.magnitude();
  if (!approximates) return padded(result, kArithmetic.relative);
  return padded(result, reach <= 2 * pi ? 0x1p-20 : reach <= 100 * pi ? 0x1p-14 : 2);
}

Bounds bound_comparison(Primitive op, const Bounds& left, const Bounds& right, bool is_same) {
  if (!left.is_known() || !right.is_known()) return kUnknown;
  const auto truth = [](bool surely, bool possibly) {
    return Bounds{surely ? 1.0 : 0, possibly ? 1.0 : 0};
  };
  if (is_same) return truth(op != Less, op != Less);
  if (op == Less) return truth(left.high < right.low, left.low < right.high);
  if (op == LessEqual) return truth(left.high <= right.low, left.low <= right.high);
  const bool overlap = left.low <= right.high && right.low <= left.high;
  return truth(overlap && left.is_point() && right.is_point(), overlap);
}

Bounds bound_power(const Bounds& base, const Bounds& exponent) {
  if (!(base.low > 0 || (base.low == 0 && exponent.low > 0)) || !exponent.is_known())
    return kUnknown;
  return at_corners(base, exponent, [](double one, double other) { return std::pow(one, other); });
}

Bounds bound_integers(Primitive op, const Bounds& left, const Bounds& right) {
  const bool is_monotonic =
      right.is_point() && (op == FloorDivide || op == ShiftLeft || op == ShiftRight ||
                           (op == Position && left.low >= 0));
  if (!is_monotonic && !(left.is_point() && right.is_point())) return kUnknown;
  return between(integer_result(op, left.low, right.low), integer_result(op, left.high, right.low));
}

}  // namespace

Bounds bound_function(Primitive op, const Bounds& value, bool approximates) {
  if (op == Abs) return absolute(value);
  if (op == Sin || op == Cos) return bound_wave(op, value, approximates);
  // At a zero of either sign, it is either infinity.
  if (op == Rsqrt && value.holds(0)) return kUnknown;
  const UnaryFunction function = unary_function(op);
  Bounds result = between(function(value.low), function(value.high));
  if (op == Tanh && approximates) result = widened(result, {0x1p-11});
  // These are often computed as a difference from 1.
  return op == Tanh || op == Erf ? padded(result, kArithmetic.relative) : result;
}

Bounds bound_binary(Primitive op, const Bounds& left, const Bounds& right, bool is_same) {
  switch (op) {
    case Add: return left + right;
    case Subtract: return left + -right;
    case Multiply: return is_same ? absolute(left) * absolute(left) : left * right;
    case Divide: return left / right;
    case Power: return bound_power(left, right);
    case Maximum: return maximum(left, right);
    case Minimum: return -maximum(-left, -right);
    case Less:
    case LessEqual:
    case Equal: return bound_comparison(op, left, right, is_same);
    default: return bound_integers(op, left, right);
  }
}

Bounds bound_where(const Bounds& condition, const Bounds& yes, const Bounds& no) {
  if (!condition.is_known()) return kUnknown;
  return condition.is_zero() ? no : condition.holds(0) ? hull(yes, no) : yes;
}

Bounds bound_cast(const Bounds& value, DType from, DType to) {
  if (to == DType::Bool) return bound_where(value, {1, 1}, {});
  if (is_float(from) && !is_float(to))
    return between(cast_to_integer(value.low, from, to), cast_to_integer(value.high, from, to));
  if (is_float(from) || !is_float(to)) return value;
  return hull(value, between(round_to(to, static_cast<float>(value.low)),
                             round_to(to, static_cast<float>(value.high))));
}

Bounds held_in(DType type, const Bounds& value) {
  if (!value.is_known()) return kUnknown;
  if (!is_float(type)) {
    const Bounds held{wrapped(value.low, type), wrapped(value.high, type)};
    const bool wraps_alike = held.high - held.low == value.high - value.low;
    return held.is_known() && (wraps_alike || type == DType::Bool) ? held : kUnknown;
  }
  if (value.is_point() && std::isinf(value.low))
    return format_of(type).has_infinity ? value : kUnknown;
  // A kernel may keep more range than the reference does, so the end towards zero stays.
  const auto is_past = [&](double end) {
    return !std::isfinite(round_to(type, static_cast<float>(end)));
  };
  if (!format_of(type).has_infinity)
    return is_past(value.low) || is_past(value.high) ? kUnknown : value;
  return {is_past(value.low) ? (value.low < 0 ? -INFINITY : std::min<double>(value.low, FLT_MAX))
                             : value.low,
          is_past(value.high) ? (value.high > 0 ? INFINITY : std::max<double>(value.high, -FLT_MAX))
                              : value.high};
}

}  // namespace tensorlaws
