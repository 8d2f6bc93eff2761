#include "engine/spec/program/intervals.h"

#include "engine/spec/program/function_bounds.h"
#include "engine/spec/program/row_bounds.h"

namespace tensorlaws {
namespace {

using namespace primitives;

/// The places that an index may stand for, if they are all inside and not too many to visit.
std::optional<std::pair<std::size_t, std::size_t>> places_of(const Bounds& index,
                                                             std::size_t size) {
  constexpr double kMostPlaces = 256;
  if (!(index.low >= 0 && index.high < static_cast<double>(size) &&
        index.high - index.low < kMostPlaces))
    return std::nullopt;
  return std::pair(static_cast<std::size_t>(index.low), static_cast<std::size_t>(index.high));
}

/// Values that the type holds without overflow, though for a wide integer not all of them.
Bounds plain_values_of(DType type) {
  if (is_float(type)) return {-largest_finite(type), largest_finite(type)};
  return {0, type == DType::Bool ? 1.0 : size_of(type) == 1 ? INT8_MAX : INT32_MAX};
}

class IntervalDomain {
 public:
  using Cell = Bounds;

  IntervalDomain(const Program& program, const Rules& rules)
      : program_(program), contract_(program, rules) {}

  static Bounds exactly(double value) { return {value, value}; }

  /// A constant may or may not be rounded to its type before it is used.
  static Bounds of_value(double value, DType type) {
    if (!is_float(type)) return std::abs(value) < 0x1p53 ? Bounds{value, value} : kUnknown;
    if (type == DType::Float32) return between(value, static_cast<float>(value));
    return between(value, round_to(type, static_cast<float>(value)));
  }

  void elementwise(std::size_t position, std::span<const Stretched<Bounds>> in,
                   std::span<Bounds> result) const {
    const Step& step = program_.steps[position];
    const Slack left = slack_on(position, 0);
    if (step.op == Where) {
      for (std::size_t at = 0; at < result.size(); ++at)
        result[at] = bound_where(in[0][at], in[1][at], in[2][at]);
    } else if (step.op == Cast) {
      const DType from = program_.operand(step).type;
      for (std::size_t at = 0; at < result.size(); ++at)
        result[at] = bound_cast(widened(in[0][at], left), from, step.type);
    } else if (in.size() == 1) {
      for (std::size_t at = 0; at < result.size(); ++at)
        result[at] = bound_function(step.op, widened(in[0][at], left), contract_.approximates());
    } else {
      const Slack right = slack_on(position, 1);
      const bool is_same = step.operands[0] == step.operands[1];
      for (std::size_t at = 0; at < result.size(); ++at)
        result[at] =
            bound_binary(step.op, widened(in[0][at], left), widened(in[1][at], right), is_same);
    }
    store(step, is_arithmetic(position) ? kArithmetic + contract_.mixed(position) : Slack{},
          result);
  }

  void along_row(std::size_t position, BoundsRow given, std::span<Bounds> result) const {
    const Step& step = program_.steps[position];
    const Slack slack = picks_values(step) ? Slack{} : contract_.of(step.operands[0]).when_read;
    row_.resize(given.size());
    std::ranges::transform(given, row_.begin(),
                           [&](const Bounds& value) { return widened(value, slack); });
    const Slack mixed = contract_.mixed(position);
    switch (step.op) {
      case Sum:
      case Mean:
      case CumSum: add_up(position, result); break;
      case Product:
      case CumProd: multiply_up(step, result); break;
      case Max:
        result[0] = {-INFINITY, -INFINITY};
        for (const Bounds& value : row_) result[0] = maximum(result[0], value);
        break;
      case ArgMax: result[0] = bound_argmax(row_); break;
      case LogSumExp:
        result[0] = widened(bound_log_sum_exp(row_, mixed, contract_.sums()), kArithmetic);
        break;
      case Sort: bound_sorted(row_, result); break;
      case ArgSort:
      case StableArgSort: bound_argsort(row_, step.op == StableArgSort, result); break;
      default:
        bound_softmax(row_, mixed, contract_.sums(), step.recomputed,
                      step.op == SafeSoftmax ? Bounds{} : kUnknown, result);
    }
    store(step, computes(step) ? mixed : Slack{}, result);
  }

  void multiply(std::size_t position, const Dims& shape, BoundsRow left, BoundsRow right,
                std::span<Bounds> result) const {
    const Step& step = program_.steps[position];
    if (is_float(step.type)) {
      bound_matmul(factor_of(step.operands[0], left), factor_of(step.operands[1], right), shape,
                   contract_.products(), result);
    } else {
      bound_matmul({left}, {right}, shape, {.unit = 0, .largest = 0x1p50}, result);
      for (Bounds& value : result)
        value = {std::ceil(value.low - 0.25), std::floor(value.high + 0.25)};
    }
    store(step, computes(step) ? contract_.mixed(position) : Slack{}, result);
  }

  void look_up(std::size_t position, std::span<const BoundsRow> in,
               std::span<Bounds> result) const {
    const Step& step = program_.steps[position];
    if (step.op == Take) {
      take(in[0], in[1], result);
    } else {
      put(step, in, result);
    }
    store(step, computes(step) ? contract_.mixed(position) : Slack{}, result);
  }

  SharedCells<Bounds> as_output(std::size_t position, SharedCells<Bounds> cells) const {
    const Slack& slack = contract_.of(position).when_stored;
    if (slack.relative == 0) return cells;
    cells = std::make_shared<std::vector<Bounds>>(*cells);
    store(program_.steps[position], slack, *cells);
    return cells;
  }

 private:
  BoundedFactor factor_of(std::size_t position, BoundsRow cells) const {
    return {cells, contract_.as_factor(position), contract_.largest_factor(position)};
  }

  bool is_arithmetic(std::size_t position) const {
    return computes(program_.steps[position]) && contract_.of(position).is_computed;
  }

  /// For an operand of an elementwise step.
  Slack slack_on(std::size_t position, std::size_t number) const {
    const Step& step = program_.steps[position];
    if (picks_values(step)) return {};
    const Slack& when_read = contract_.of(step.operands[number]).when_read;
    if (!is_arithmetic(position)) return when_read;
    // A bias may start the accumulator of the product that it is added to.
    const double terms = step.op == Add || step.op == Subtract
                             ? contract_.of(step.operands[1 - number]).product_terms
                             : 0;
    return when_read + kArithmetic +
           Slack{terms > 0 ? contract_.products().relative(terms + 1) : 0};
  }

  static void store(const Step& step, const Slack& slack, std::span<Bounds> result) {
    const Bounds plain = plain_values_of(step.type);
    const bool widens = slack.relative > 0;
    for (Bounds& value : result) {
      if (widens) value = widened(value, slack);
      if (!(value.low >= plain.low && value.high <= plain.high)) value = held_in(step.type, value);
    }
  }

  Bounds total_of(const Step& step, const BoundedSum& sum) const {
    if (!is_float(step.type)) return sum.exact();
    return sum.rounded(step.op == PutAdd ? contract_.scattered_sums(step.type) : contract_.sums());
  }

  void add_up(std::size_t position, std::span<Bounds> result) const {
    const Step& step = program_.steps[position];
    BoundedSum sum;
    for (std::size_t at = 0; at < row_.size(); ++at) {
      sum.add(row_[at]);
      if (step.op == CumSum) result[at] = total_of(step, sum);
    }
    if (step.op == CumSum) return;
    const auto count = static_cast<double>(row_.size());
    result[0] = total_of(step, sum);
    // A running mean, as Welford's, has errors of the size of any term at every step.
    if (contract_.of(position).centres && is_float(step.type))
      result[0] = padded(result[0], count * (count + 8) * kUnit * sum.largest());
    if (step.op == Mean) result[0] = widened(result[0] / Bounds{count, count}, kArithmetic);
  }

  void multiply_up(const Step& step, std::span<Bounds> result) const {
    if (is_float(step.type)) return bound_running_product(row_, result);
    Bounds product{1, 1};
    for (std::size_t at = 0; at < row_.size(); ++at) {
      product = held_in(step.type, product * row_[at]);
      if (step.op == CumProd) result[at] = product;
    }
    result.back() = product;
  }

  static void take(BoundsRow source, BoundsRow indices, std::span<Bounds> result) {
    for (std::size_t at = 0; at < indices.size(); ++at) {
      const auto places = places_of(indices[at], source.size());
      result[at] = places ? source[places->first] : kUnknown;
      for (std::size_t place = places ? places->first : 0; places && place < places->second;)
        result[at] = hull(result[at], source[++place]);
    }
  }

  /// Of several values that are put in one place, any may stay.
  void put(const Step& step, std::span<const BoundsRow> in, std::span<Bounds> result) const {
    const bool adds = step.op == PutAdd;
    std::vector<BoundedSum> sums(adds ? result.size() : 0);
    std::vector<bool> is_written(result.size());
    std::ranges::copy(in[0], result.begin());
    for (std::size_t at = 0; at < sums.size(); ++at)
      sums[at].add(widened(in[0][at], contract_.of(step.operands[0]).when_read));
    for (std::size_t at = 0; at < in[1].size(); ++at) {
      const auto places = places_of(in[1][at], result.size());
      if (!places) {
        std::ranges::fill(result, kUnknown);
        return;
      }
      const Bounds& value = in[2][at];
      for (std::size_t place = places->first; place <= places->second; ++place) {
        const bool is_sure = in[1][at].is_point();
        if (adds) {
          sums[place].add(
              widened(is_sure ? value : hull(value, {}), contract_.of(step.operands[2]).when_read));
        } else {
          result[place] = is_sure && !is_written[place] ? value : hull(result[place], value);
          is_written[place] = true;
        }
      }
    }
    for (std::size_t at = 0; at < sums.size(); ++at) result[at] = total_of(step, sums[at]);
  }

  const Program& program_;
  Contract contract_;
  /// The row at hand, with the slack of reading it.
  mutable std::vector<Bounds> row_;
};

}  // namespace

std::vector<SharedCells<Bounds>> evaluate_intervals(const Program& program,
                                                    std::span<const Input> inputs,
                                                    const Rules& rules) {
  const IntervalDomain domain(program, rules);
  std::vector<SharedCells<Bounds>> outputs = Evaluation(program, domain).run(inputs);
  for (std::size_t at = 0; at < outputs.size(); ++at)
    outputs[at] = domain.as_output(program.outputs[at].step, outputs[at]);
  return outputs;
}

}  // namespace tensorlaws
