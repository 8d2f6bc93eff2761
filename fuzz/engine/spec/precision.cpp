#include "engine/spec/precision.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace tensorlaws {
namespace {

std::optional<FloatFormat> shortened_format(DType type, const Rules& rules,
                                            const CellTypes& types) {
  const DType narrowest = types.narrowest_operand();
  if (rules.allows(Allowance::NarrowOperands) && is_narrow(narrowest) && type != narrowest) {
    return format_of(narrowest);
  }
  if (rules.allows(Allowance::Tf32) && !is_narrow(type)) return kTf32Format;
  return std::nullopt;
}

void add_operand_allowances(DType type, const Rules& rules, const Precision& precision,
                            OperandPrecision& operand) {
  const FloatFormat format = operand.shortened.value_or(format_of(type));
  const float normal =
      std::max(smallest_normal(type), float_of((127 + format.least_exponent()) << 23));
  if (precision.flushes) operand.flushed_below = FLT_MIN;
  if (precision.truncates) operand.nominal = normal;
  // AMD's CDNA2 flushes the subnormals of float16 too. It has no float8.
  const bool unit_flushes = precision.truncates && precision.flushes && format.precision() >= 8;
  const bool is_short = is_narrow(type) || operand.shortened;
  if (unit_flushes || (rules.allows(Allowance::FlushNarrow) && is_short))
    operand.flushed_below = normal;
}

void add_matrix_unit(const Rules& rules, const CellTypes& types, Precision& precision) {
  precision.left.shortened = shortened_format(types.left, rules, types);
  precision.right.shortened = shortened_format(types.right, rules, types);
  const bool are_short = (is_narrow(types.left) || precision.left.shortened) &&
                         (is_narrow(types.right) || precision.right.shortened);
  const bool uses_tf32 =
      rules.allows(Allowance::Tf32) && !(is_narrow(types.left) && is_narrow(types.right));
  const bool has_short_sums =
      rules.allows(Allowance::Float8Sums) && is_float8(types.left) && is_float8(types.right);
  precision.truncates =
      uses_tf32 || has_short_sums || (rules.allows(Allowance::MatrixUnit) && are_short);
  if (!precision.truncates) return;
  // Truncation loses twice as much as rounding, once in aligning a term and once in the sum.
  precision.exact_bits = has_short_sums ? 13 : 23;
  precision.relative = has_short_sums ? 0x1p-12 : 0x1p-22;
  precision.absolute = 0x1p-148;
}

void add_partial_sums(DType type, const Rules& rules, Precision& precision) {
  precision.rounds_every_term = rules.allows(Allowance::NarrowAccumulator);
  const FloatFormat& format = format_of(type);
  precision.partial_sums = type;
  precision.exact_bits = std::min(precision.exact_bits, format.precision());
  precision.largest = largest_finite(type);
  const bool flushes = rules.allows(Allowance::FlushNarrow);
  const int least = format.least_exponent() - (flushes ? 0 : format.fraction_bits);
  precision.least_exponent = std::max(precision.least_exponent, least);
  // A term, and then the sum, may each underflow.
  precision.absolute += std::ldexp(flushes ? 2.0 : 1.0, least);
}

}  // namespace

double Precision::narrow_roundings(double terms) const {
  constexpr double kShortestBlock = 16;
  constexpr double kSplitsOfAnySum = 8;
  if (!partial_sums) return 0;
  if (rounds_every_term) return terms;
  return std::min(terms, std::max(kSplitsOfAnySum, std::ceil(terms / kShortestBlock)));
}

bool flushes_float32(const Rules& rules, const CellTypes& types) {
  return rules.allows(Allowance::FlushSubnormals) ||
         (rules.allows(Allowance::FlushNarrow) && types.left == DType::BFloat16 &&
          types.right == DType::BFloat16);
}

Precision precision_of(const Rules& rules, bool products, const CellTypes& types) {
  Precision precision;
  if (rules.allowed == 0) return precision;
  if (products) add_matrix_unit(rules, types, precision);
  if (flushes_float32(rules, types)) {
    // A product, and then the sum, may each vanish.
    precision.absolute = 2.0 * FLT_MIN;
    precision.least_exponent = -126;
    precision.flushes = true;
  }
  add_operand_allowances(types.left, rules, precision, precision.left);
  add_operand_allowances(types.right, rules, precision, precision.right);
  if ((rules.allows(Allowance::NarrowAccumulator) && types.has_narrow()) ||
      (rules.allows(Allowance::SplitK) && is_narrow(types.out))) {
    add_partial_sums(types.working_type(), rules, precision);
  }
  return precision;
}

bool frees_order(const Rules& rules, bool products, const CellTypes& types) {
  if (rules.order == Order::Any) return true;
  const Precision precision = precision_of(rules, products, types);
  return precision.truncates || precision.partial_sums || precision.left.shortened ||
         precision.right.shortened;
}

}  // namespace tensorlaws
