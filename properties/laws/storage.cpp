// The laws of trees, of storage, and of allocating it.
#include "storage/storage.h"

#include "laws/draws.h"
#include "storage/array_core.h"

namespace tensorlaws::oracle {
namespace {

using model::observe;
using refinement::route;

struct DrawnTree {
  explicit DrawnTree(Choices& choices)
      : d(choices.between(0, 5)),
        array(draw_array(choices, d)),
        path(draw_path(choices, d)),
        other(draw_path(choices, d)),
        index(draw_u32(choices)),
        value(draw_value(choices)) {}

  Nat d;
  Array<F32> array;
  model::Path path;
  model::Path other;
  U32 index;
  F32 value;
};

/// Storage after any calls, beside a plain list that took the same writes.
struct Replayed {
  explicit Replayed(Choices& choices) {
    const U32 length = choices.below(20);
    words.assign(length, draw_value(choices));
    storage = storage::new_(length, length == 0 ? 0 : words[0]).value();
    for (Nat calls = choices.below(12); calls > 0; --calls) {
      const U32 index = draw_u32(choices);
      const F32 value = draw_value(choices);
      ENSURE(storage::set(storage, index, value).has_value() == (index < length));
      if (index < length) words[index] = value;
    }
  }

  storage::Storage storage;
  List<F32> words;
};

/// Rarely large: such a tree takes a while to build.
U32 draw_length(Choices& choices) {
  return choices.one_in(200) ? (1 << 20) - choices.below(2) : choices.below(300);
}

Nat draw_fitting(Choices& choices) {
  const Nat length = draw_u32(choices);
  given(0 < length && length <= 1 << 20);
  return length;
}

LAW(write_read) {
  DrawnTree t(choices);
  ENSURE(
      same(observe(t.d, array_core::write_path(t.d, std::move(t.array), t.path, t.value), t.path),
           t.value));
}

LAW(update_frame) {
  const DrawnTree t(choices);
  ENSURE(same(
      observe(t.d, array_core::write_path(t.d, t.array, t.path, t.value), t.other),
      model::select(model::same(t.d, t.path, t.other), t.value, observe(t.d, t.array, t.other))));
}

LAW(read_refines) {
  const DrawnTree t(choices);
  ENSURE(same(array_core::read_path(t.d, t.array, t.path), observe(t.d, t.array, t.path).value()));
}

LAW(primitive_update_frame) {
  const DrawnTree t(choices);
  ENSURE(same(observe(t.d, array::set(t.array, t.index, t.value), t.other),
              model::select(model::same(t.d, route(t.d, t.index), t.other), t.value,
                            observe(t.d, t.array, t.other))));
}

LAW(path_self_same) {
  const DrawnTree t(choices);
  ENSURE(model::same(t.d, t.path, t.path));
}

LAW(primitive_write_read) {
  DrawnTree t(choices);
  ENSURE(same(observe(t.d, array::set(std::move(t.array), t.index, t.value), route(t.d, t.index)),
              t.value));
}

LAW(law_get_refines) {
  const DrawnTree t(choices);
  ENSURE(same(array::get(t.array, t.index), observe(t.d, t.array, route(t.d, t.index))));
}

LAW(law_set_refines) {
  const DrawnTree t(choices);
  ENSURE(same_tree(array::set(t.array, t.index, t.value),
                   array_core::write_path(t.d, t.array, route(t.d, t.index), t.value)));
}

LAW(law_set_balanced) {
  DrawnTree t(choices);
  ENSURE(model::Balanced(t.d, array::set(std::move(t.array), t.index, t.value)));
}

LAW(output_offset) {
  const Nat d = choices.between(0, 20);
  const U32 index = choices.below(model::capacity(d));
  ENSURE(model::offset(d, route(d, index)) == index);
}

LAW(new_too_large) {
  const U32 length = draw_u32(choices);
  given(length > 1 << 20);
  ENSURE(fails_with(storage::new_(length, draw_value(choices)), Error::TooLarge));
}

LAW(new_fits) {
  const U32 length = draw_length(choices);
  ENSURE(storage::new_(length, draw_value(choices)).has_value());
}

LAW(new_empty) { ENSURE(!storage::new_(0, draw_value(choices)).value().has_value()); }

LAW(get_outside) {
  const Replayed replayed(choices);
  const U32 index = draw_u32(choices);
  given(index >= replayed.words.size());
  ENSURE(fails_with(storage::get(replayed.storage, index), Error::OutOfBounds));
}

LAW(set_outside) {
  Replayed replayed(choices);
  const U32 index = draw_u32(choices);
  given(index >= replayed.words.size());
  ENSURE(
      fails_with(storage::set(replayed.storage, index, draw_value(choices)), Error::OutOfBounds));
}

LAW(replay_size) {
  const Replayed replayed(choices);
  ENSURE(storage::length(replayed.storage) == replayed.words.size());
}

LAW(replay_get) {
  const Replayed replayed(choices);
  for (U32 index = 0; index < replayed.words.size(); ++index) {
    ENSURE(same(maybe(storage::get(replayed.storage, index)), replayed.words[index]));
  }
}

LAW(replay_set) {
  Replayed replayed(choices);
  for (U32 index = 0; index < replayed.words.size(); ++index) {
    ENSURE(storage::set(replayed.storage, index, draw_value(choices)).has_value());
  }
}

LAW(storage_write_retains_length) {
  Replayed replayed(choices);
  const U32 index = draw_u32(choices);
  ENSURE(storage::set(replayed.storage, index, draw_value(choices)).has_value() ==
         (index < replayed.words.size()));
  ENSURE(storage::length(replayed.storage) == replayed.words.size());
}

LAW(storage_new_complete) {
  const U32 length = draw_length(choices);
  ENSURE(storage::length(storage::new_(length, draw_value(choices)).value()) == length);
}

LAW(storage_new_depth_bounds) {
  const Nat n = draw_fitting(choices);
  ENSURE(storage::bounds(storage::depth_seek(20, n, 0, 1, n <= 1).first, n));
}

LAW(storage_seek_bounds) {
  const Nat n = draw_fitting(choices);
  const Nat d = choices.between(0, 20);
  const Nat capacity = model::capacity(d);
  ENSURE(storage::bounds(storage::depth_seek(20 - d, n, d, capacity, n <= capacity).first, n));
}

LAW(checked_route_separation) {
  const Nat d = choices.between(1, 5);
  const Nat length = choices.between(1, model::capacity(d));
  const U32 i = draw_u32(choices);
  const U32 j = draw_u32(choices);
  given(i != j && storage::index_matches(d, length, i) && storage::index_matches(d, length, j));
  ENSURE(!model::same(d, route(d, i), route(d, j)));
}

}  // namespace
}  // namespace tensorlaws::oracle
