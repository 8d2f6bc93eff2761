// tensor/matmul_LAWS.bend: a product of two matrices, stated by coordinates. At the end, from
// tensor/contracts/, the same for operands in either order.
#pragma once

#include <functional>
#include <optional>

#include "tensor/core.h"
#include "tensor/dot_fold.h"
#include "tensor/matrix.h"

namespace tensorlaws::oracle::matrix_laws {

/// MatrixLaws.coordinate_observe
std::optional<F32> coordinate_observe(const core::Tensor& tensor, ListView<U32> coordinates);

/// MatrixLaws.LogicalDot: `values` are the factors of `fuel` terms from `cursor` on.
bool LogicalDot(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                Nat cursor, ListView<dot_fold::Factors> values);

/// MatrixLaws.DotMeaning
bool DotMeaning(Nat fuel, const core::Tensor& a, const core::Tensor& b, U32 row, U32 column,
                Nat cursor, F32 accumulator, F32 value);

/// MatrixLaws.ProductCell
bool ProductCell(U32 inner, const core::Tensor& a, const core::Tensor& b, const core::Tensor& out,
                 Nat position);

/// MatrixLaws.ProductPrefix: every cell before `cursor`.
bool ProductPrefix(U32 inner, const core::Tensor& a, const core::Tensor& b, const core::Tensor& out,
                   Nat cursor);

/// MatrixLaws.ZeroPrefix
bool ZeroPrefix(const core::Tensor& out, Nat end);

/// Contracts.product_factors, for all of a cell's terms. Both lists hold a whole operand.
List<dot_fold::Factors> product_factors(Nat row, Nat column, const matrix::Layout& layout,
                                        ListView<F32> left, ListView<F32> right);

/// FoldRecords.MatmulContract
bool MatmulContract(Nat rows, Nat columns, const std::function<F32(Nat, Nat)>& cell,
                    const Result<core::Tensor>& result);

}  // namespace tensorlaws::oracle::matrix_laws
