// tensor/batched_matmul_LAWS.bend: which words each cell of a product folds, and the plan's shape.
//
// Bend passes a layout field by field, and each input as a depth and an array. Here they are a
// Layout and a Reader.
#pragma once

#include <optional>

#include "extension/reader.h"
#include "tensor/batched.h"
#include "tensor/dot_fold.h"

namespace tensorlaws::oracle::batched_laws {

using dot_fold::Factors;

/// The `b1, b2, row, column` of the logical laws.
struct Place {
  Nat b1;
  Nat b2;
  Nat row;
  Nat column;
};

/// BatchedLaws.Strided: `lp` and `rp` are starts, `ls` and `rs` are steps.
bool Strided(Nat fuel, const Reader<F32>& A, const Reader<F32>& B, Nat ls, Nat rs, Nat lp, Nat rp,
             ListView<Factors> values);

/// BatchedLaws.CellAt
bool CellAt(const Reader<F32>& A, const Reader<F32>& B, const batched::Layout& layout, Nat position,
            std::optional<F32> value);

/// BatchedLaws.CellSpec
bool CellSpec(const Reader<F32>& A, const Reader<F32>& B, const batched::Layout& layout,
              Nat position, bool inside, std::optional<F32> value);

/// BatchedLaws.Cells: every slot of `out`, padding included.
bool Cells(Nat depth, const Reader<F32>& A, const Reader<F32>& B, const batched::Layout& layout,
           Nat count, Nat base, const Array<F32>& out);

/// BatchedLaws.cell_position
Nat cell_position(Nat o2, Nat rows, Nat columns, const Place& place);

/// The place that has this `cell_position`, with b2, row and column below their extents.
Place place_of(const batched::Layout& layout, Nat position);

/// BatchedLaws.matrix_offset
Nat matrix_offset(matrix::Order order, Nat inner, Nat outers, Nat outer, Nat k);

/// BatchedLaws.operand_offset
Nat operand_offset(matrix::Order order, Nat inner, Nat outers, Nat e1, Nat e2, Nat b1, Nat b2,
                   Nat outer, Nat k);

/// BatchedLaws.Logical: `values` are the factors of `fuel` terms of a cell, from term `k` on.
bool Logical(Nat fuel, const Reader<F32>& A, const Reader<F32>& B, const batched::Layout& layout,
             const Place& place, Nat k, ListView<Factors> values);

/// The one list that satisfies `Logical` for a whole cell, or nothing if a read fails.
std::optional<List<Factors>> logical_factors(const Reader<F32>& A, const Reader<F32>& B,
                                             const batched::Layout& layout, const Place& place);

/// BatchedLaws.LogicalCell
bool LogicalCell(const Reader<F32>& A, const Reader<F32>& B, const batched::Layout& layout,
                 const Place& place, std::optional<F32> value);

/// BatchedLaws.torch_output
List<Nat> torch_output(const List<Nat>& left, const List<Nat>& right);

/// BatchedLaws.torch_geometry. Like Bend's, it claims nothing of a refusal.
bool torch_geometry(const List<Nat>& left, const List<Nat>& right,
                    const Result<batched::Plan>& result);

}  // namespace tensorlaws::oracle::batched_laws
