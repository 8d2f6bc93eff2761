// tensor/elementwise.bend: sixteen operations on two broadcast words.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "shape/broadcast.h"
#include "tensor/core.h"
#include "tensor/parallel.h"

namespace tensorlaws::oracle::elementwise {

/// The constructors of Elementwise.Operation.
enum class Kind : std::uint8_t {
  Add,
  Sub,
  Mul,
  KeepLeft,
  NegateLeft,
  ReluLeft,
  ReluBackward,
  Divide,
  ExpLeft,
  LogLeft,
  Matches,
  PickNegated,
  MseGrad,
  OneHotGrad,
  SoftmaxGrad,
  Descend,
};

/// Elementwise.Operation: a constructor, and the fields of those that have any.
struct Operation {
  Kind kind;
  F32 scale = 0.0F;
  F32 count = 0.0F;
  bool single = false;
  F32 lr = 0.0F;
};

/// Elementwise.Slot
enum class Slot : std::uint8_t { OwnSlot, FirstSlot, WalkedSlot };

/// Elementwise.Request
struct Request {
  Operation operation;
  shape::BroadcastPlan plan;
};

/// Elementwise.Walk
struct Walk {
  Operation operation;
  shape::Index map;
  Slot left;
  Slot right;
};

/// Elementwise.bits
U32 bits(F32 x);

/// Elementwise.below_zero
bool below_zero(F32 x);

/// Elementwise.at_most_zero
bool at_most_zero(F32 x);

/// Elementwise.is_one
bool is_one(F32 x);

/// Elementwise.scalar
F32 scalar(const Operation& operation, F32 left, F32 right);

/// Elementwise.left_walk
Nat left_walk(const shape::Index& map, Nat position);

/// Elementwise.right_walk
Nat right_walk(const shape::Index& map, Nat position);

/// Elementwise.same_left
bool same_left(ListView<shape::Row> rows);

/// Elementwise.same_right
bool same_right(ListView<shape::Row> rows);

/// Elementwise.zero_left
bool zero_left(ListView<shape::Row> rows);

/// Elementwise.zero_right
bool zero_right(ListView<shape::Row> rows);

/// Elementwise.slot_of
Slot slot_of(bool same, bool zero);

/// Elementwise.left_slot
Slot left_slot(const shape::Index& map);

/// Elementwise.right_slot
Slot right_slot(const shape::Index& map);

/// Elementwise.cell: walks both inputs.
F32 cell(const Operation& operation, const shape::Index& map, Nat position, const Array<F32>& la,
         const Array<F32>& ra, bool inside);

/// Elementwise.walk
Walk walk(const Request& request);

/// Elementwise.direct_cell
F32 direct_cell(const Operation& operation, Nat left_index, Nat right_index, const Array<F32>& la,
                const Array<F32>& ra);

/// Elementwise.cell_by: walks only an input whose slot is `WalkedSlot`.
F32 cell_by(bool inside, Slot left, Slot right, const Operation& operation, const shape::Index& map,
            Nat position, const Array<F32>& la, const Array<F32>& ra);

/// Elementwise.cell_at
F32 cell_at(const Walk& walk, Nat position, const parallel::State<F32, F32>& inputs, bool inside);

/// Elementwise.build
Array<F32> build(Nat depth, Nat splits, const Operation& operation,
                 const shape::BroadcastPlan& plan, Nat count, Nat base, const Array<F32>& la,
                 const Array<F32>& ra);

/// Elementwise.splits
Nat splits(Nat depth);

/// Elementwise.take: the tensor's array, or a single +0.0 if it is empty.
const Array<F32>& take(const core::Tensor& dynamic);

/// Elementwise.binary
Result<core::Tensor> binary(const Operation& operation, const core::Tensor& left,
                            const core::Tensor& right);

/// `binary` with a new tensor of rank 0 on the right, which Bend's callers each spell out.
Result<core::Tensor> with_scalar(const Operation& operation, const core::Tensor& left, F32 right);

/// Elementwise.input_indices
Result<std::pair<U32, U32>> input_indices(const shape::BroadcastPlan& plan, U32 index);

/// Elementwise.loop: the sequential program, which writes `fuel` cells from `cursor` on.
Result<core::Tensor> loop(Nat fuel, const Operation& operation, const shape::BroadcastPlan& plan,
                          Nat cursor, const core::Tensor& left, const core::Tensor& right,
                          core::Tensor output);

}  // namespace tensorlaws::oracle::elementwise
