// The types that a cell is computed from and stored in, and what the store does to the values that
// are admitted.
#pragma once

#include <array>

#include "engine/spec/admitted.h"
#include "engine/spec/request.h"

namespace tensorlaws {

struct CellTypes {
  /// Of the two operands, or twice that of the one.
  DType left = DType::Float32;
  DType right = DType::Float32;
  DType out = DType::Float32;
  Overflow overflow = Overflow::NonFinite;

  bool has_narrow() const { return is_narrow(left) || is_narrow(right) || is_narrow(out); }

  /// The type that a kernel would take its short cuts in: the output's, or else a narrow input's.
  DType working_type() const { return is_narrow(out) ? out : is_narrow(left) ? left : right; }

  /// The less precise of the inputs' types, or the output's if both are float32.
  DType narrowest_operand() const;

  Element stored(float result) const { return rounded(out, result, overflow); }
};

/// `operands` are positions among the request's inputs. One that is no float stands for the other.
CellTypes cell_types(const Request& request, std::array<std::size_t, 2> operands = {0, 1});

/// What the values of the interval are stored as, apart from NaN. Nothing if all become NaN.
std::optional<Interval> stored(const Interval& wide, const CellTypes& types);

/// What the admitted float32 results are stored as.
Admitted stored(const Admitted& wide, const CellTypes& types, const Rules& rules);

}  // namespace tensorlaws
