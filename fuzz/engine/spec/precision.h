// What the rules let the arithmetic of one sum lose. docs/reference/judging.md has the reasons.
#pragma once

#include <optional>

#include "engine/spec/cell_types.h"
#include "engine/spec/rules.h"

namespace tensorlaws {

inline constexpr FloatFormat kTf32Format{8, 10};

/// What may happen to one factor of each term.
struct OperandPrecision {
  /// It may be cut or rounded to this format.
  std::optional<FloatFormat> shortened;
  /// Below this it may be taken for zero.
  float flushed_below = 0;
  /// A matrix unit aligns a smaller value as if it were this large.
  float nominal = 0;
};

struct Precision {
  /// The rounding error of a step relative to the sum's magnitude: u in the derivation.
  double relative = 0x1p-24;
  /// The absolute error of a step from underflow: eta in the derivation.
  double absolute = 0x1p-150;
  /// A sum of multiples of 2^e is exact up to 2^(e + exact_bits), for e from `least_exponent` on.
  int exact_bits = 24;
  int least_exponent = -149;
  /// No partial sum overflows up to this.
  double largest = largest_finite(DType::Float32);
  bool flushes = false;
  /// It runs on a matrix unit, which cuts where IEEE arithmetic rounds.
  bool truncates = false;
  OperandPrecision left;
  OperandPrecision right;
  /// Partial sums may be rounded to this type: after every term, or else after blocks of terms.
  std::optional<DType> partial_sums;
  bool rounds_every_term = false;

  /// How often a sum of this many terms may be rounded to `partial_sums`.
  double narrow_roundings(double terms) const;
};

/// Whether the products and partial sums of a sum may be flushed. Instructions that flush bfloat16
/// do that too, since it has the range of float32.
bool flushes_float32(const Rules& rules, const CellTypes& types);

Precision precision_of(const Rules& rules, bool products, const CellTypes& types);

/// Whether the rules let such a sum be added up in any order.
bool frees_order(const Rules& rules, bool products, const CellTypes& types);

}  // namespace tensorlaws
