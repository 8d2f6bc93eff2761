#include "engine/spec/program/functions.h"

#include <cmath>
#include <stdexcept>

namespace tensorlaws {

UnaryFunction unary_function(Primitive op) {
  switch (op) {
    using enum Primitive;
    case Negate: return [](double x) { return -x; };
    case Abs: return [](double x) { return std::abs(x); };
    case Floor: return [](double x) { return std::floor(x); };
    case Ceil: return [](double x) { return std::ceil(x); };
    case Round: return [](double x) { return std::nearbyint(x); };
    case Trunc: return [](double x) { return std::trunc(x); };
    case Sqrt: return [](double x) { return std::sqrt(x); };
    case Rsqrt: return [](double x) { return 1 / std::sqrt(x); };
    case Exp: return [](double x) { return std::exp(x); };
    case Expm1: return [](double x) { return std::expm1(x); };
    case Log: return [](double x) { return std::log(x); };
    case Log1p: return [](double x) { return std::log1p(x); };
    case Sin: return [](double x) { return std::sin(x); };
    case Cos: return [](double x) { return std::cos(x); };
    case Tanh: return [](double x) { return std::tanh(x); };
    case Erf: return [](double x) { return std::erf(x); };
    case Sigmoid: return [](double x) { return 1 / (1 + std::exp(-x)); };
    default: throw std::logic_error("the primitive is no function of one value");
  }
}

double integer_result(Primitive op, double left, double right) {
  if (!(std::abs(left) < 0x1p53 && std::abs(right) < 0x1p53)) return NAN;
  const auto one = static_cast<std::int64_t>(left);
  const auto other = static_cast<std::int64_t>(right);
  const bool is_shift = other >= 0 && other < 64;
  switch (op) {
    using enum Primitive;
    case FloorDivide: {
      if (other == 0) return NAN;
      const std::int64_t quotient =
          one / other - (one % other != 0 && (one < 0) != (other < 0) ? 1 : 0);
      return static_cast<double>(quotient);
    }
    case Position: return one < -other || one >= other ? NAN : one < 0 ? left + right : left;
    case And: return static_cast<double>(one & other);
    case Or: return static_cast<double>(one | other);
    case Xor: return static_cast<double>(one ^ other);
    case ShiftLeft: return is_shift ? std::ldexp(left, static_cast<int>(other)) : NAN;
    case ShiftRight: return is_shift ? static_cast<double>(one >> other) : NAN;
    default: throw std::logic_error("the primitive is no function of two integers");
  }
}

double wrapped(double number, DType type) {
  if (!(std::abs(number) < 0x1p53)) return NAN;
  if (type == DType::Bool) return number != 0 ? 1 : 0;
  return integer_element(type, static_cast<std::int64_t>(number)).as_double();
}

double cast_to_integer(double number, DType from, DType to) {
  if (!is_float(from)) return wrapped(number, to);
  if (to == DType::Bool) return std::isnan(number) ? NAN : number != 0 ? 1 : 0;
  const double whole = std::trunc(number);
  return wrapped(whole, to) == whole ? whole : NAN;
}

}  // namespace tensorlaws
