#include "engine/spec/program/points.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/f32.h"
#include "engine/spec/program/contract.h"
#include "engine/spec/program/functions.h"
#include "tensor/dot_fold.h"

namespace tensorlaws {
namespace {

using namespace primitives;
using Doubles = std::span<const double>;

/// NaN is the greatest, as in PyTorch.
bool is_greater(double one, double other) {
  return one > other || (std::isnan(one) && !std::isnan(other));
}

double greatest_of(Doubles row) {
  return row.empty() ? -INFINITY : *std::ranges::min_element(row, is_greater);
}

/// Single operations: the oracle's where Bend has them, or else in double precision.
class PointArithmetic {
 public:
  explicit PointArithmetic(bool in_float32) : in_float32_(in_float32) {}

  double add(double a, double b) const {
    return in_float32_ ? oracle::f32::add(f(a), f(b)) : a + b;
  }
  double sub(double a, double b) const {
    return in_float32_ ? oracle::f32::sub(f(a), f(b)) : a - b;
  }
  double mul(double a, double b) const {
    return in_float32_ ? oracle::f32::mul(f(a), f(b)) : a * b;
  }
  double div(double a, double b) const {
    return in_float32_ ? oracle::f32::div(f(a), f(b)) : a / b;
  }
  double exp(double a) const { return in_float32_ ? oracle::f32::exp(f(a)) : std::exp(a); }
  double log(double a) const { return in_float32_ ? oracle::f32::log(f(a)) : std::log(a); }

 private:
  static float f(double value) { return static_cast<float>(value); }

  bool in_float32_;
};

class PointDomain {
 public:
  using Cell = double;

  PointDomain(const Program& program, const PointRounding& rounding)
      : program_(program), rounding_(rounding) {}

  static double exactly(double value) { return value; }

  double of_value(double value, DType type) const {
    return is_float(type) && !rounding_.in_float64 ? round_to(type, static_cast<float>(value))
                                                   : value;
  }

  void elementwise(std::size_t position, std::span<const Stretched<double>> in,
                   std::span<double> result) const {
    const Step& step = program_.steps[position];
    const PointArithmetic math = arithmetic_of(step);
    for (std::size_t at = 0; at < result.size(); ++at) {
      result[at] = step.op == Where ? chosen(in[0][at], in[1][at], in[2][at])
                   : in.size() == 1 ? unary(step, math, in[0][at])
                                    : binary(step.op, math, in[0][at], in[1][at]);
    }
    store(step, result);
  }

  void along_row(std::size_t position, Doubles row, std::span<double> result) const {
    const Step& step = program_.steps[position];
    const PointArithmetic math = arithmetic_of(step);
    switch (step.op) {
      case Sum: result[0] = sum(math, row); break;
      case Mean: result[0] = math.div(sum(math, row), static_cast<double>(row.size())); break;
      case Max: result[0] = greatest_of(row); break;
      case ArgMax:
        result[0] = static_cast<double>(std::ranges::min_element(row, is_greater) - row.begin());
        break;
      case CumSum:
      case CumProd:
      case Product: scan(step.op, math, row, result); break;
      case Sort:
      case ArgSort:
      case StableArgSort: sort(step.op, row, result); break;
      default: normalise(step.op, math, row, result);
    }
    store(step, result);
  }

  void multiply(std::size_t position, const Dims& shape, Doubles left, Doubles right,
                std::span<double> result) const {
    const Step& step = program_.steps[position];
    const PointArithmetic math = arithmetic_of(step);
    const std::size_t terms = program_.terms_of(step);
    const std::size_t rows = shape[1];
    const std::size_t columns = shape[2];
    const bool is_specified = is_float(step.type) && !rounding_.in_float64 && !rounding_.results &&
                              !rounding_.running_sums;
    std::vector<oracle::dot_fold::Factors> factors(terms);
    for (std::size_t row = 0; row * columns < result.size(); ++row) {
      const Doubles line = left.subspan(row * terms, terms);
      const Doubles matrix = right.subspan(row / rows * terms * columns, terms * columns);
      const std::span totals = result.subspan(row * columns, columns);
      for (std::size_t column = 0; is_specified && column < columns; ++column) {
        for (std::size_t k = 0; k < terms; ++k)
          factors[k] = {static_cast<float>(line[k]),
                        static_cast<float>(matrix[k * columns + column])};
        totals[column] = oracle::dot_fold::dot_fold(factors, 0.0F);
      }
      for (std::size_t k = 0; !is_specified && k < terms; ++k) {
        for (std::size_t column = 0; column < columns; ++column)
          totals[column] =
              add_term(math, totals[column], math.mul(line[k], matrix[k * columns + column]));
      }
    }
    store(step, result);
  }

  void look_up(std::size_t position, std::span<const Doubles> in, std::span<double> result) const {
    const Step& step = program_.steps[position];
    const PointArithmetic math = arithmetic_of(step);
    if (step.op != Take) std::ranges::copy(in[0], result.begin());
    for (std::size_t at = 0; at < in[1].size(); ++at) {
      const bool is_inside = in[1][at] >= 0 && in[1][at] < static_cast<double>(in[0].size());
      const auto index = static_cast<std::size_t>(is_inside ? in[1][at] : 0);
      if (step.op == Take) {
        result[at] = is_inside ? in[0][index] : NAN;
      } else if (is_inside) {
        result[index] = step.op == Put ? in[2][at] : add_term(math, result[index], in[2][at]);
      }
    }
    store(step, result);
  }

 private:
  PointArithmetic arithmetic_of(const Step& step) const {
    return PointArithmetic(is_float(step.type) && !rounding_.in_float64);
  }

  void store(const Step& step, std::span<double> result) const {
    const bool narrows = rounding_.results && computes(step);
    for (double& value : result) {
      value = is_float(step.type) ? of_value(value, step.type) : wrapped(value, step.type);
      if (!narrows) continue;
      const float narrow = round_to(*rounding_.results, static_cast<float>(value));
      if (std::isfinite(narrow)) value = narrow;
    }
  }

  static double chosen(double condition, double yes, double no) {
    return std::isnan(condition) ? NAN : condition != 0 ? yes : no;
  }

  double unary(const Step& step, const PointArithmetic& math, double value) const {
    switch (step.op) {
      case Cast:
        return is_float(step.type) ? value
                                   : cast_to_integer(value, program_.operand(step).type, step.type);
      case Exp: return math.exp(value);
      case Log: return math.log(value);
      default: return unary_function(step.op)(value);
    }
  }

  static double binary(Primitive op, const PointArithmetic& math, double left, double right) {
    switch (op) {
      case Add: return math.add(left, right);
      case Subtract: return math.sub(left, right);
      case Multiply: return math.mul(left, right);
      case Divide: return math.div(left, right);
      case Power: return std::pow(left, right);
      case Maximum: return is_greater(right, left) ? right : left;
      case Minimum: return is_greater(-right, -left) ? right : left;
      case Less: return left < right ? 1 : 0;
      case LessEqual: return left <= right ? 1 : 0;
      case Equal: return left == right ? 1 : 0;
      default: return integer_result(op, left, right);
    }
  }

  double add_term(const PointArithmetic& math, double total, double term) const {
    total = math.add(total, term);
    return rounding_.running_sums ? round_to(*rounding_.running_sums, static_cast<float>(total))
                                  : total;
  }

  double sum(const PointArithmetic& math, Doubles row) const {
    double total = 0;
    for (const double term : row) total = add_term(math, total, term);
    return total;
  }

  void scan(Primitive op, const PointArithmetic& math, Doubles row,
            std::span<double> result) const {
    double total = op == CumSum ? 0 : 1;
    for (std::size_t at = 0; at < row.size(); ++at) {
      total = op == CumSum ? add_term(math, total, row[at]) : math.mul(total, row[at]);
      if (op != Product) result[at] = total;
    }
    result.back() = total;
  }

  /// From the greatest down.
  static void sort(Primitive op, Doubles row, std::span<double> result) {
    std::vector<std::size_t> order(row.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::size_t one, std::size_t other) {
      return is_greater(row[one], row[other]) || (!is_greater(row[other], row[one]) && one < other);
    });
    for (std::size_t at = 0; at < row.size(); ++at)
      result[at] = op == Sort ? row[order[at]] : static_cast<double>(order[at]);
  }

  /// A softmax, or the logarithm of its denominator.
  void normalise(Primitive op, const PointArithmetic& math, Doubles row,
                 std::span<double> result) const {
    const double top = greatest_of(row);
    if (top == -INFINITY && op != Softmax) {
      std::ranges::fill(result, op == LogSumExp ? top : 0.0);
      return;
    }
    double total = 0;
    for (const double logit : row) total = add_term(math, total, math.exp(math.sub(logit, top)));
    if (op == LogSumExp) result[0] = math.add(top, math.log(total));
    for (std::size_t at = 0; op != LogSumExp && at < row.size(); ++at)
      result[at] = math.div(math.exp(math.sub(row[at], top)), total);
  }

  const Program& program_;
  PointRounding rounding_;
};

}  // namespace

std::vector<SharedCells<double>> evaluate_points(const Program& program,
                                                 std::span<const Input> inputs,
                                                 const PointRounding& rounding) {
  const PointDomain domain(program, rounding);
  return Evaluation(program, domain).run(inputs);
}

}  // namespace tensorlaws
