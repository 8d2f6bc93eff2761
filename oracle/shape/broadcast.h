// shape/core.bend, second part: broadcasting, and the walks that find an input's word.
#pragma once

#include <cstdint>
#include <optional>

#include "shape/shape.h"

namespace tensorlaws::oracle::shape {

/// Shape.Axis: the reason why two extents broadcast.
enum class Axis : std::uint8_t { Equal, LeftOne, RightOne };

/// Shape.Broadcast: the evidence that two shapes broadcast. shape_laws.h checks it.
struct Broadcast {
  Nat left_padding = 0;
  Nat right_padding = 0;
  List<Axis> aligned;
};

/// Shape.BroadcastPlan
struct BroadcastPlan {
  Shape left;
  Shape right;
  Shape output;
  Broadcast alignment;
};

/// Shape.Row: `left` or `right` is 0 where that side is stretched.
struct Row {
  Nat stride;
  Nat left;
  Nat right;
};

/// Shape.Index: the rows (`Indexed`), or nothing for an empty output (`Unindexed`).
using Index = std::optional<List<Row>>;

/// Shape.AxisChoice's `Picks`.
struct Picks {
  U32 output;
  Axis axis;
};

/// Shape.Alignment's `Aligns`.
struct Aligns {
  List<U32> output;
  List<Axis> aligned;
};

/// Shape.pad, and Shape.pad_words
template <class Extent>
List<Extent> pad(Nat count, List<Extent> dims) {
  dims.insert(dims.begin(), count, 1);
  return dims;
}

/// Shape.broadcast_index
constexpr Nat broadcast_index(Nat size, Nat index) { return size == 1 ? 0 : index; }

/// Shape.broadcast_indices
List<Nat> broadcast_indices(ListView<Nat> dims, ListView<Nat> values);

/// Shape.project_indices
List<Nat> project_indices(ListView<Nat> dims, ListView<Nat> values);

/// Shape.project_left. The three lists of extents only index Bend's types, and are left out.
Coordinate project_left(const Broadcast& alignment, ListView<Nat> coordinate);

/// Shape.project_right
Coordinate project_right(const Broadcast& alignment, ListView<Nat> coordinate);

/// Shape.index_rows
List<Row> index_rows(ListView<Nat> left, ListView<Nat> right, ListView<Nat> output);

/// Shape.index_table
List<Row> index_table(const List<Nat>& left, const List<Nat>& right, const List<Nat>& output);

/// Shape.walk_left
Nat walk_left(ListView<Row> rows, Nat index);

/// Shape.walk_right
Nat walk_right(ListView<Row> rows, Nat index);

/// Shape.axis_choice: nothing is `Clashes`.
std::optional<Picks> axis_choice(U32 left, U32 right);

/// Shape.align: nothing is `Misaligned`.
std::optional<Aligns> align(ListView<U32> left, ListView<U32> right);

/// Shape.index_map
Index index_map(const BroadcastPlan& plan);

/// Shape.broadcast_checked
Result<BroadcastPlan> broadcast_checked(const Shape& left, const Shape& right, Limit limit = {});

/// Shape.project_left_checked
Result<Coordinate> project_left_checked(const BroadcastPlan& plan, ListView<U32> values);

/// Shape.project_right_checked
Result<Coordinate> project_right_checked(const BroadcastPlan& plan, ListView<U32> values);

}  // namespace tensorlaws::oracle::shape
