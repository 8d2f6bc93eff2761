// Our extension: products with any number of batch axes.
//
// Bend's plan has room for two. So both operands are read as if they were broadcast to their common
// batch, and that batch is merged into one axis. A property shows that this changes no cell.
#pragma once

#include "shape/broadcast.h"
#include "tensor/batched.h"

namespace tensorlaws::oracle::batches {

struct Merged {
  /// Each operand has a matrix for every item of the batch.
  batched::Plan plan;
  List<shape::Row> rows;

  // Where a position of that plan really lies in the operand.
  Nat left_position(Nat position) const;
  Nat right_position(Nat position) const;
};

/// It refuses as Batched.plan does, but for no rank above 0.
Result<Merged> merged(const shape::Shape& left, const shape::Shape& right, shape::Limit limit);

}  // namespace tensorlaws::oracle::batches
