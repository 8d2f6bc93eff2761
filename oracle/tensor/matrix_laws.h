// tensor/matmul_LAWS.bend: a product of two matrices, stated by coordinates.
#pragma once

#include <optional>

#include "tensor/core.h"
#include "tensor/dot_fold.h"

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

}  // namespace tensorlaws::oracle::matrix_laws
