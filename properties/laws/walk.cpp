// The laws by which an elementwise cell may skip a walk.
#include "laws/draws.h"
#include "tensor/elementwise_laws.h"

namespace tensorlaws::oracle::elementwise {
namespace {

using namespace elementwise_laws;

/// Any rows, not only a plan's, in which each side is often the output's stride or 0.
List<shape::Row> draw_rows(Choices& choices) {
  List<shape::Row> rows(choices.between(0, 4));
  const std::size_t left = choices.below(3);
  const std::size_t right = choices.below(3);
  for (shape::Row& row : rows) {
    row.stride = &row == &rows.back() && !choices.one_in(4) ? 1 : choices.below(9);
    const auto side = [&](std::size_t kind) -> Nat {
      if (kind == 2 || choices.one_in(8)) return choices.below(9);
      return kind == 0 ? row.stride : 0;
    };
    row.left = side(left);
    row.right = side(right);
  }
  return rows;
}

shape::Index draw_map(Choices& choices) {
  return choices.one_in(2) ? draw_rows(choices) : shape::index_map(draw_broadcast(choices));
}

/// A cell of a plan, which may be past the output, over any two trees.
struct Cell {
  explicit Cell(Choices& choices)
      : operation(draw_operation(choices)),
        plan(draw_broadcast(choices)),
        map(shape::index_map(plan)),
        position(choices.below(plan.output.elements + 3)),
        dl(choices.between(0, 5)),
        dr(choices.between(0, 5)),
        la(draw_array(choices, dl)),
        ra(draw_array(choices, dr)),
        inside(!choices.one_in(4)) {}

  F32 walked() const { return cell(operation, map, position, la, ra, inside); }

  Operation operation;
  shape::BroadcastPlan plan;
  shape::Index map;
  Nat position;
  Nat dl;
  Nat dr;
  Array<F32> la;
  Array<F32> ra;
  bool inside;
};

LAW(div_mod) {
  const Nat index = draw_u32(choices);
  const Nat stride = draw_u32(choices);
  ENSURE(stride * nat::div(index, stride) + nat::mod(index, stride) == index);
}

LAW(mod_one) { ENSURE(nat::mod(draw_u32(choices), 1) == 0); }

LAW(walk_left_same) {
  const List<shape::Row> rows = draw_rows(choices);
  given(same_left(rows));
  const Nat index = draw_u32(choices);
  ENSURE(shape::walk_left(rows, index) == index);
}

LAW(walk_right_same) {
  const List<shape::Row> rows = draw_rows(choices);
  given(same_right(rows));
  const Nat index = draw_u32(choices);
  ENSURE(shape::walk_right(rows, index) == index);
}

LAW(walk_left_zero) {
  const List<shape::Row> rows = draw_rows(choices);
  given(zero_left(rows));
  ENSURE(shape::walk_left(rows, draw_u32(choices)) == 0);
}

LAW(walk_right_zero) {
  const List<shape::Row> rows = draw_rows(choices);
  given(zero_right(rows));
  ENSURE(shape::walk_right(rows, draw_u32(choices)) == 0);
}

LAW(left_index) {
  const shape::Index map = draw_map(choices);
  const Nat position = draw_u32(choices);
  ENSURE(left_at(left_slot(map), map, position) == left_walk(map, position));
}

LAW(right_index) {
  const shape::Index map = draw_map(choices);
  const Nat position = draw_u32(choices);
  ENSURE(right_at(right_slot(map), map, position) == right_walk(map, position));
}

LAW(left_walk_bound) {
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  given(plan.output.elements > 0);
  ENSURE(left_walk(shape::index_map(plan), choices.below(plan.output.elements)) <
         plan.left.elements);
}

LAW(right_walk_bound) {
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  given(plan.output.elements > 0);
  ENSURE(right_walk(shape::index_map(plan), choices.below(plan.output.elements)) <
         plan.right.elements);
}

LAW(direct_same) {
  const Cell c(choices);
  given(c.inside);
  ENSURE(same_word(c.operation, c.walked(),
                   direct_cell(c.operation, left_walk(c.map, c.position),
                               right_walk(c.map, c.position), c.la, c.ra)));
}

LAW(cell_by_same) {
  const Cell c(choices);
  const Slot left = choices.pick({Slot::WalkedSlot, Slot::OwnSlot, Slot::FirstSlot});
  const Slot right = choices.pick({Slot::WalkedSlot, Slot::OwnSlot, Slot::FirstSlot});
  given(left_at(left, c.map, c.position) == left_walk(c.map, c.position) &&
        right_at(right, c.map, c.position) == right_walk(c.map, c.position));
  ENSURE(same_word(c.operation, c.walked(),
                   cell_by(c.inside, left, right, c.operation, c.map, c.position, c.la, c.ra)));
}

LAW(cell_at_walk) {
  const Cell c(choices);
  ENSURE(same_word(c.operation, c.walked(),
                   cell_at(walk({c.operation, c.plan}), c.position, {c.la, c.ra}, c.inside)));
}

LAW(cell_out) {
  const Cell c(choices);
  given(c.inside);
  ENSURE(same_word(c.operation, c.walked(),
                   want(c.operation, c.map, {c.dl, c.la}, {c.dr, c.ra}, c.position)));
}

}  // namespace
}  // namespace tensorlaws::oracle::elementwise
