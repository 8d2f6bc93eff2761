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

/// Any position over any two trees, balanced or not.
struct Cell {
  Array<F32> draw_tree() const {
    return choices.one_in(4) ? draw_ragged(choices, 5) : draw_array(choices, choices.between(0, 5));
  }

  /// Whether `word` is what the cell gets by walking both inputs.
  bool is_walked(const shape::Index& map, bool inside, F32 word) const {
    return same_word(operation, word, cell(operation, map, position, la, ra, inside));
  }

  Choices& choices;
  Operation operation = draw_operation(choices);
  Nat position = draw_u32(choices);
  Array<F32> la = draw_tree();
  Array<F32> ra = draw_tree();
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
  const Cell c{choices};
  const shape::Index map = draw_map(choices);
  const Nat left = left_at(left_slot(map), map, c.position);
  const Nat right = right_at(right_slot(map), map, c.position);
  ENSURE(c.is_walked(map, true, direct_cell(c.operation, left, right, c.la, c.ra)));
}

LAW(cell_by_same) {
  const Cell c{choices};
  const shape::Index map = draw_map(choices);
  for (const bool inside : {true, false}) {
    const F32 word =
        cell_by(inside, left_slot(map), right_slot(map), c.operation, map, c.position, c.la, c.ra);
    ENSURE(c.is_walked(map, inside, word));
  }
}

LAW(cell_at_walk) {
  const Cell c{choices};
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  for (const bool inside : {true, false}) {
    const F32 word = cell_at(walk({c.operation, plan}), c.position, {c.la, c.ra}, inside);
    ENSURE(c.is_walked(shape::index_map(plan), inside, word));
  }
}

LAW(cell_out) {
  const Operation operation = draw_operation(choices);
  const shape::BroadcastPlan plan = draw_broadcast(choices);
  const Nat position = draw_u32(choices);
  const Nat dl = choices.between(0, 5);
  const Nat dr = choices.between(0, 5);
  const Array<F32> la = draw_array(choices, dl);
  const Array<F32> ra = draw_array(choices, dr);
  ENSURE(same_word(operation, cell_at(walk({operation, plan}), position, {la, ra}, true),
                   want(operation, shape::index_map(plan), {dl, la}, {dr, ra}, position)));
}

}  // namespace
}  // namespace tensorlaws::oracle::elementwise
