#include "tensor/matrix_laws.h"

#include <array>

#include "base/f32.h"

namespace tensorlaws::oracle::matrix_laws {

using dot_fold::Factors;

std::optional<F32> coordinate_observe(const core::Tensor& tensor, ListView<U32> coordinates) {
  const Result<Nat> index = shape::flatten_checked(tensor.shape, coordinates);
  if (!index) return std::nullopt;
  return core::checked_observe(tensor, u32::from_nat(*index));
}

bool LogicalDot(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                Nat cursor, ListView<Factors> values) {
  if (values.size() != fuel) return false;
  for (const Factors& factors : values) {
    const U32 k = u32::from_nat(cursor);
    const std::optional<F32> left = coordinate_observe(a, std::array{row, k});
    const std::optional<F32> right = coordinate_observe(b, std::array{k, column});
    if (k != cursor || !left || !right || !f32::same_copy(*left, factors.left) ||
        !f32::same_copy(*right, factors.right)) {
      return false;
    }
    ++cursor;
  }
  return true;
}

bool DotMeaning(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                Nat cursor, F32 accumulator, F32 value) {
  if (fuel == 0) return f32::same_copy(value, accumulator);
  // The proposition asks for some list of factors. Only the one that is read can satisfy it.
  List<Factors> values;
  for (Nat term = 0; term < fuel; ++term) {
    const U32 k = u32::from_nat(cursor + term);
    values.push_back({coordinate_observe(a, std::array{row, k}).value_or(0.0F),
                      coordinate_observe(b, std::array{k, column}).value_or(0.0F)});
  }
  return LogicalDot(fuel, a, b, row, column, cursor, values) &&
         f32::same_result(value, dot_fold::dot_fold(values, accumulator));
}

bool ProductCell(U32 inner, const core::Tensor& a, const core::Tensor& b, const core::Tensor& out,
                 Nat position) {
  const U32 index = u32::from_nat(position);
  const Result<shape::Coordinate> coordinate = shape::unflatten_checked(out.shape, index);
  const std::optional<F32> value = core::checked_observe(out, index);
  if (index != position || !coordinate || coordinate->size() != 2 || !value) return false;
  const List<U32> at = shape::words(*coordinate);
  return DotMeaning(inner, a, b, at[0], at[1], 0, 0.0F, *value);
}

bool ProductPrefix(U32 inner, const core::Tensor& a, const core::Tensor& b, const core::Tensor& out,
                   Nat cursor) {
  for (Nat position = 0; position < cursor; ++position) {
    if (!ProductCell(inner, a, b, out, position)) return false;
  }
  return true;
}

bool ZeroPrefix(const core::Tensor& out, Nat end) {
  for (Nat position = 0; position < end; ++position) {
    const std::optional<F32> value = core::checked_observe(out, u32::from_nat(position));
    if (!value || !f32::same_copy(*value, 0.0F)) return false;
  }
  return true;
}

List<Factors> product_factors(Nat row, Nat column, const matrix::Layout& layout, ListView<F32> left,
                              ListView<F32> right) {
  const auto& [lo, ro, inner, rows, columns] = layout;
  List<Factors> factors;
  factors.reserve(inner);
  for (Nat k = 0; k < inner; ++k) {
    factors.push_back({left[matrix::read_offset(lo, inner, rows, row, k)],
                       right[matrix::read_offset(ro, inner, columns, column, k)]});
  }
  return factors;
}

bool MatmulContract(Nat rows, Nat columns, const std::function<F32(Nat, Nat)>& cell,
                    const Result<core::Tensor>& result) {
  if (!result || shape::extents(result->shape) != List<Nat>{rows, columns}) return false;
  for (Nat row = 0; row < rows; ++row) {
    for (Nat column = 0; column < columns; ++column) {
      const Result<F32> word = core::read_flat(*result, u32::from_nat(row * columns + column));
      if (!word || !f32::same_result(*word, cell(row, column))) return false;
    }
  }
  return true;
}

}  // namespace tensorlaws::oracle::matrix_laws
